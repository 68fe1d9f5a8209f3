"""JSON through the C half of the json package, whose Python half imports re and would slow every start."""

from __future__ import annotations

import _json
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TEXT_CLASSES = {
    ("datetime", "datetime"): {"format": "date-time"},
    ("datetime", "date"): {"format": "date"},
    ("datetime", "time"): {"description": "A time of day, as in 14:30:00."},
    ("uuid", "UUID"): {"format": "uuid"},
    ("decimal", "Decimal"): {"description": "A decimal number, as in 12.50."},
    ("pathlib", "PurePath"): {},
}
"""The classes that travel as strings, by module and name, with what a schema says of each."""


def text_keywords(kind: type) -> dict[str, str] | None:
    """Look a class up in TEXT_CLASSES. One whose module is not loaded cannot be meant."""
    for (module, name), keywords in TEXT_CLASSES.items():
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return keywords
    return None


class _ScannerSettings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_ScannerSettings)  # type: ignore[arg-type]


def decode(text: str) -> Any:
    """Read JSON that the host wrote, and that is therefore well formed."""
    return _scan(text, 0)[0]


def encode(value: object) -> bytes:
    """Write a value as JSON in UTF-8."""
    try:
        text = _write(value)
    except TypeError:  # the encoder asks for no help with a key
        text = _write(_with_plain_keys(value))
    try:
        return text.encode()
    except UnicodeEncodeError:  # half of a surrogate pair, which UTF-8 cannot carry
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _write(value: object) -> str:
    write = _json.make_encoder({}, _simplify, _json.encode_basestring, None, ":", ",", False, False, False)
    return "".join(write(value, 0))


def _with_plain_keys(value: object) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key if isinstance(key, tuple) else _with_plain_keys(key): _with_plain_keys(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_plain_keys(item) for item in value]
    return _with_plain_keys(_simplify(value))


def _simplify(value: Any) -> object:
    kind = type(value)
    if hasattr(kind, "__json__"):
        return value.__json__()
    if hasattr(kind, "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(kind, "__members__"):  # an Enum
        return value.value
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=encode)
    if text_keywords(kind) is not None:
        return value.isoformat() if hasattr(value, "isoformat") else str(value)
    from collections.abc import Mapping, Sequence, ValuesView

    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (Sequence, ValuesView, type({}.keys()))) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    raise TypeError(f"a value of type {kind.__name__} cannot be sent as JSON")

"""Python's values as JSON."""

import dataclasses
import enum
import json
from collections.abc import Mapping, Sequence, Set, ValuesView
from datetime import date, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID


class Reply:
    """Something that the host said. `vars` gives its fields."""

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


def to_json(value: object) -> str:
    """Write a value as JSON that UTF-8 can carry, or raise TypeError or ValueError."""
    try:
        text = _encoder.encode(value)
    except TypeError:  # the encoder asks for no help with a key
        text = _encoder.encode(_with_plain_keys(value))
    try:
        text.encode()
    except UnicodeEncodeError:  # half of a surrogate pair
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def to_plain(value: object) -> Any:
    """Return a copy of a value as JSON would give it back."""
    return json.loads(to_json(value))


def _with_plain_keys(value: object) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key if isinstance(key, tuple) else _with_plain_keys(key): _with_plain_keys(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_plain_keys(item) for item in value]
    return _with_plain_keys(_simplify(value))


def _simplify(value: object) -> object:
    match value:
        case Reply():
            return vars(value)
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        case enum.Enum():
            return value.value
        case date() | time():
            return value.isoformat()
        case UUID() | Decimal() | PurePath():
            return str(value)
        case set() | frozenset():
            return sorted(value, key=to_json)
        case Mapping():
            return dict(value)
        case Sequence() | Set() | ValuesView() if not isinstance(value, (bytes, bytearray)):
            return list(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be sent as JSON")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_simplify)

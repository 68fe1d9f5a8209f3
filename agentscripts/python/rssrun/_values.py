"""Checks of JSON against Python's types, or against a JSON Schema."""

from __future__ import annotations

from . import wire
from ._codec import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar, overload

    from ._shapes import Shape

    T = TypeVar("T")

__all__ = ["extract", "parse", "schema_of"]


def _shape(kind: object) -> Shape:
    from ._shapes import shape_of

    return shape_of(kind)


def schema_of(kind: object) -> dict[str, Any]:
    """Return the JSON Schema of a type, such as a dataclass. A type that JSON cannot hold raises TypeError."""
    schema: dict[str, Any] = decode(encode(_shape(kind).schema).decode())  # a copy, as shapes are shared
    return schema


if TYPE_CHECKING:

    @overload
    def parse(kind: type[T], value: object) -> T: ...
    @overload
    def parse(kind: object, value: object) -> Any: ...


def parse(kind: object, value: object) -> Any:
    """Make a value of a type from plain data, such as the run's input or a signal's value, or raise ValueError.

    A dict in place of the type is a JSON Schema, and the data then stays plain.
    """
    shape = _shape(kind)
    text = encode(value).decode()
    checked = wire.schema_validate(shape.schema, text=text)
    if not checked.valid:
        raise ValueError(checked.problem)
    return shape.load(decode(text))


if TYPE_CHECKING:

    @overload
    def extract(kind: type[T], text: str) -> T: ...
    @overload
    def extract(kind: object, text: str) -> Any: ...


def extract(kind: object, text: str) -> Any:
    """Do as `parse` does with the final JSON value in a model's text, which may be fenced or amid prose."""
    shape = _shape(kind)
    checked = wire.schema_validate(shape.schema, text=text, extract=True)
    if not checked.valid:
        raise ValueError(checked.problem)
    return shape.load(checked.value)

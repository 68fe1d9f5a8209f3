"""Checks of JSON against Python's types, or against a JSON Schema."""

from typing import Any, overload

from . import wire
from ._codec import to_json, to_plain
from ._shapes import shape_of

__all__ = ["extract", "parse", "schema_of"]


def schema_of(kind: object) -> dict[str, Any]:
    """Return the JSON Schema of a type, such as a dataclass. A type that JSON cannot hold raises TypeError."""
    schema: dict[str, Any] = to_plain(shape_of(kind).schema)  # a copy, as shapes are shared
    return schema


@overload
def parse[T](kind: type[T], value: object) -> T: ...
@overload
def parse(kind: object, value: object) -> Any: ...


def parse(kind: object, value: object) -> Any:
    """Make a value of a type from plain data, such as the run's input or a signal's value, or raise ValueError.

    A dict in place of the type is a JSON Schema, and the data then stays plain.
    """
    shape = shape_of(kind)
    checked = wire.schema_validate(shape.schema, text=to_json(value))
    if not checked.valid:
        raise ValueError(checked.problem)
    return shape.load(to_plain(value))


@overload
def extract[T](kind: type[T], text: str) -> T: ...
@overload
def extract(kind: object, text: str) -> Any: ...


def extract(kind: object, text: str) -> Any:
    """Do as `parse` does with the final JSON value in a model's text, which may be fenced or amid prose."""
    shape = shape_of(kind)
    checked = wire.schema_validate(shape.schema, text=text, extract=True)
    if not checked.valid:
        raise ValueError(checked.problem)
    return shape.load(checked.value)

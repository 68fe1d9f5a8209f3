"""Python's types as JSON Schemas, each with the way to make a value of the type from JSON."""

import dataclasses
import enum
import functools
import inspect
import types
import typing
from collections import abc
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

from ._codec import to_json, to_plain
from ._docstrings import split_docstring

JSON_TYPES: dict[object, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    types.NoneType: "null",
}
COLLECTIONS: dict[object, type] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    frozenset: frozenset,
    tuple: tuple,
}
TEXT_CLASSES: dict[type, dict[str, str]] = {
    datetime: {"format": "date-time"},
    date: {"format": "date"},
    time: {"description": "A time of day, as in 14:30:00."},
    UUID: {"format": "uuid"},
    Decimal: {"description": "A decimal number, as in 12.50."},
    PurePath: {},
}
WRAPPERS = (typing.Required, typing.NotRequired, typing.Final, typing.ReadOnly)
NO_DEFAULT = inspect.Parameter.empty


class Shape(NamedTuple):
    """A type as JSON sees it. The host checks a value against `schema`, and `load` then converts it or raises ValueError.

    `load` checks enough again to tell the members of a union apart.
    """

    schema: dict[str, Any]
    load: abc.Callable[[Any], Any]


class Field(NamedTuple):
    """A parameter of a function or a dataclass, or a key of a TypedDict."""

    annotation: object
    required: bool
    default: object = NO_DEFAULT


def shape_of(kind: object) -> Shape:
    """Return the shape of a type. A dict is a schema already."""
    if isinstance(kind, dict):
        return Shape(kind, lambda value: value)
    return _shape_of_class(kind) if isinstance(kind, type) else _shape_of_annotation(kind)


def _shape_of_annotation(kind: object) -> Shape:
    builder = Builder()
    return builder.root(builder.shape(kind))


_shape_of_class = functools.lru_cache(_shape_of_annotation)


def describe_function(function: abc.Callable[..., object]) -> tuple[str, str, Shape]:
    """Return a function's name, its description, and the shape of its keyword arguments."""
    inner, bound = function, set[str]()
    while isinstance(inner, functools.partial):
        bound.update(inner.keywords)
        inner = inner.func
    name = getattr(inner, "__name__", type(inner).__name__)
    description, descriptions = split_docstring(inner.__doc__)
    parameters = {key: each for key, each in inspect.signature(function).parameters.items() if key not in bound}
    # Only these are resolved, since the others may name what is imported for type checkers alone.
    annotations = {key: each.annotation for key, each in parameters.items() if each.annotation is not NO_DEFAULT}
    scope = getattr(inspect.unwrap(inner), "__globals__", None) or vars(inspect.getmodule(inner) or types)
    hints = _hints(name, types.SimpleNamespace(__annotations__=annotations), scope)
    builder = Builder()
    return name, description, builder.root(builder.record(name, _fields(name, parameters, hints), descriptions, dict))


def _hints(name: str, owner: Any, scope: dict[str, Any] | None = None) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, scope, {name: owner} if isinstance(owner, type) else None, include_extras=True)
    except NameError as error:
        raise TypeError(f"{name}: an annotation names {error.name}, which is not defined at the top of its module") from None


def _fields(name: str, parameters: abc.Mapping[str, inspect.Parameter], hints: dict[str, Any]) -> dict[str, Field]:
    for each in parameters.values():
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise TypeError(f"{name}: the model gives arguments by name, so {each.name} cannot be {each.kind.description}")
    return {key: Field(hints.get(key, Any), each.default is NO_DEFAULT, each.default) for key, each in parameters.items()}


class Builder:
    """Makes the shapes of one schema. Only a type that holds itself goes into $defs, as models read the rest better in place."""

    def __init__(self) -> None:
        self.open: set[object] = set()
        self.names: dict[object, str] = {}
        self.done: dict[object, Shape] = {}

    def root(self, shape: Shape) -> Shape:
        """Add the definitions that a shape refers to."""
        definitions = {name: self.done[kind].schema for kind, name in self.names.items()}
        return _with(shape, {"$defs": definitions}) if definitions else shape

    def shape(self, kind: Any) -> Shape:
        """Return the shape of any annotation, or raise TypeError."""
        kind = types.NoneType if kind is None else kind
        origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
        if origin is typing.Annotated:
            return functools.reduce(_annotate, arguments[1:], self.shape(arguments[0]))
        if origin in WRAPPERS:
            return self.shape(arguments[0])
        if origin in (typing.Union, types.UnionType):
            return _union([self.shape(each) for each in arguments])
        if origin is typing.Literal:
            return _choice(arguments)
        if origin is tuple and arguments and arguments[-1] is not ...:
            return _tuple([self.shape(each) for each in arguments])
        if origin in COLLECTIONS:
            return _collection(COLLECTIONS[origin], self.shape(arguments[0] if arguments else Any))
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return _mapping(*(self.shape(each) for each in arguments or (str, Any)))
        return self.plain(kind)

    def plain(self, kind: Any) -> Shape:
        """Return the shape of an annotation that has no arguments."""
        if kind in (Any, object):
            return Shape({}, lambda value: value)
        if kind in JSON_TYPES:
            return Shape({"type": JSON_TYPES[kind]}, functools.partial(_load_scalar, kind))
        if isinstance(kind, typing.NewType):
            return self.shape(kind.__supertype__)
        if isinstance(kind, dataclasses.InitVar):
            return self.shape(kind.type)
        if isinstance(kind, typing.TypeAliasType):
            return self.named(kind, lambda: self.shape(kind.__value__))
        if isinstance(kind, type):
            if issubclass(kind, enum.Enum):
                return _choice(list(kind))
            if dataclasses.is_dataclass(kind) or hasattr(kind, "__required_keys__"):
                return self.named(kind, lambda: self.record_class(kind))
            if base := next((each for each in kind.__mro__ if each in TEXT_CLASSES), None):
                make = getattr(kind, "fromisoformat", kind)
                return Shape({"type": "string", **TEXT_CLASSES[base]}, lambda value: _construct(make, _load_scalar(str, value)))
        raise TypeError(f"JSON cannot hold {inspect.formatannotation(kind)}: use a dataclass, a TypedDict or a plain type")

    def named(self, kind: Any, make: abc.Callable[[], Shape]) -> Shape:
        """Return the shape of a type that may hold itself."""
        if kind in self.open:
            taken = kind.__name__ in self.names.values()
            name = self.names.setdefault(kind, f"{kind.__name__}{len(self.names) if taken else ''}")
            return Shape({"$ref": f"#/$defs/{name}"}, lambda value: self.done[kind].load(value))
        if kind not in self.done:
            self.open.add(kind)
            self.done[kind] = make()
            self.open.remove(kind)
        return self.done[kind]

    def record_class(self, kind: Any) -> Shape:
        """Return the shape of a dataclass or a TypedDict."""
        name = kind.__name__
        hints = _hints(name, kind)
        if hasattr(kind, "__required_keys__"):
            fields = {key: Field(hint, _is_required(hint, key in kind.__required_keys__)) for key, hint in hints.items()}
        else:
            fields = _fields(name, inspect.signature(kind).parameters, hints)
        description, descriptions = split_docstring(kind.__doc__)
        for key, field in getattr(kind, "__dataclass_fields__", {}).items():
            if "description" in field.metadata:
                descriptions[key] = field.metadata["description"]
        shape = self.record(name, fields, descriptions, kind)
        # A dataclass with no docstring gets its signature as one.
        return _annotate(shape, description) if description and not description.startswith(f"{name}(") else shape

    def record(self, name: str, fields: dict[str, Field], descriptions: dict[str, str], make: abc.Callable[..., object]) -> Shape:
        """Return the shape of an object with known keys."""
        shapes = {}
        for key, field in fields.items():
            try:
                shape = self.shape(field.annotation)
            except TypeError as error:
                raise TypeError(f"{name}: {key}: {error}") from None
            if descriptions.get(key):
                shape = _annotate(shape, descriptions[key])
            shapes[key] = _with(shape, _default_keyword(field.default))
        required = [key for key, field in fields.items() if field.required]

        def load(value: Any) -> object:
            if not isinstance(value, dict) or not set(required) <= value.keys() <= shapes.keys():
                raise ValueError(f"it does not have the fields of {name}")
            return _construct(make, **{key: _load_at(key, shapes[key], item) for key, item in value.items()})

        properties = {key: shape.schema for key, shape in shapes.items()}
        return Shape({"type": "object", "properties": properties, "required": required, "additionalProperties": False}, load)


def _is_required(hint: object, by_class: bool) -> bool:
    # A class cannot see Required and NotRequired in annotations that are strings.
    while (origin := typing.get_origin(hint)) in (typing.Annotated, *WRAPPERS):
        if origin in (typing.Required, typing.NotRequired):
            return origin is typing.Required
        hint = typing.get_args(hint)[0]
    return by_class


def _default_keyword(default: object) -> dict[str, Any]:
    try:
        return {} if default is None or default is NO_DEFAULT else {"default": to_plain(default)}
    except (TypeError, ValueError):  # a factory, a sentinel or infinity
        return {}


def _with(shape: Shape, keywords: abc.Mapping[str, Any]) -> Shape:
    return Shape({**shape.schema, **keywords}, shape.load)


def _annotate(shape: Shape, note: object) -> Shape:
    if isinstance(note, str):
        return _with(shape, {"description": note})
    return _with(shape, note) if isinstance(note, dict) else shape


def _construct(make: abc.Callable[..., object], /, *arguments: object, **keywords: object) -> object:
    try:
        return make(*arguments, **keywords)
    except ArithmeticError:  # Decimal's way to refuse text
        raise ValueError(f"{arguments or keywords} is not a valid number") from None


def _load_at(key: object, shape: Shape, value: object) -> Any:
    try:
        return shape.load(value)
    except ValueError as problem:
        raise ValueError(f"{key}: {problem}") from None


def _load_scalar(kind: type, value: Any) -> Any:
    if type(value) is kind:
        return value
    if (kind is float and type(value) is int) or (kind is int and type(value) is float and value.is_integer()):
        return _construct(kind, value)
    raise ValueError(f"it is not of the type {JSON_TYPES[kind]}")


def _choice(members: abc.Sequence[object]) -> Shape:
    values = to_plain(members)

    def load(value: object) -> object:
        for member, each in zip(members, values, strict=True):
            if each == value and isinstance(each, bool) == isinstance(value, bool):
                return member
        raise ValueError(f"it is not one of {to_json(values)}")

    kinds = {JSON_TYPES.get(type(each)) for each in values}
    return Shape({"type": kinds.pop(), "enum": values} if len(kinds) == 1 and None not in kinds else {"enum": values}, load)


def _union(members: list[Shape]) -> Shape:
    def load(value: object) -> object:
        problems = []
        # A number stays as it came where it can: 1 is no float in `float | int`.
        exact = JSON_TYPES.get(type(value)) if isinstance(value, (int, float)) else None
        for member in sorted(members, key=lambda each: exact is not None and each.schema.get("type") != exact):
            try:
                return member.load(value)
            except ValueError as problem:
                problems.append(str(problem))
        raise ValueError(", and ".join(problems))

    return Shape({"anyOf": [member.schema for member in members]}, load)


def _collection(make: type, item: Shape) -> Shape:
    def load(value: object) -> object:
        if not isinstance(value, list):
            raise ValueError("it is not an array")
        return make(_load_at(index, item, each) for index, each in enumerate(value))

    return Shape({"type": "array", "items": item.schema}, load)


def _tuple(items: list[Shape]) -> Shape:
    def load(value: object) -> object:
        if not isinstance(value, list) or len(value) != len(items):
            raise ValueError(f"it is not an array of {len(items)}")
        return tuple(_load_at(index, item, value[index]) for index, item in enumerate(items))

    schemas = [item.schema for item in items]
    # Some servers refuse an array with no "items".
    layout = {"items": schemas[0]} if schemas.count(schemas[0]) == len(schemas) else {"prefixItems": schemas, "items": {}}
    return Shape({"type": "array", **layout, "minItems": len(items), "maxItems": len(items)}, load)


def _mapping(key: Shape, item: Shape) -> Shape:
    if key.schema.get("type", "string") != "string":
        raise TypeError("the keys of a JSON object are strings")

    def load(value: object) -> object:
        if not isinstance(value, dict):
            raise ValueError("it is not an object")
        return {_load_at(name, key, name): _load_at(name, item, each) for name, each in value.items()}

    names = {"propertyNames": key.schema} if key.schema.keys() - {"type"} else {}
    return Shape({"type": "object", "additionalProperties": item.schema, **names}, load)

"""Types as schemas, with the host's own validator."""

from __future__ import annotations

import enum
import unittest
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal, NewType, NotRequired, TypedDict

import rssrun

if TYPE_CHECKING:
    from io import StringIO

Name = NewType("Name", str)
type Nested = int | list[Nested]


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Options(TypedDict):
    size: int
    colour: NotRequired[Annotated[Colour, "Its paint."]]


@dataclass
class Tree:
    """A folder.

    Attributes:
        name: What it is called.
    """

    name: Name
    children: list[Tree] = field(default_factory=list, metadata={"description": "What it holds."})


@dataclass
class Cat:
    kind: Literal["cat"]


@dataclass
class Dog:
    kind: Literal["dog"]
    years: InitVar[int] = 0


class Values(unittest.TestCase):
    def test_a_value_comes_back_from_json_as_it_was(self):
        for kind, value in [
            (Tree, Tree("a", [Tree("b", [Tree("c")])])),
            (list[Tree], [Tree("a", [Tree("b")])]),
            (Options, {"size": 1}),
            (Options, {"size": 1, "colour": Colour.RED}),
            (list[Cat | Dog | None], [Dog("dog"), None, Cat("cat")]),
            (list[float | int | bool], [1, 1.5, True, 2**70]),
            (list[Literal[1, True, "a", None]], [True, 1, None, "a"]),
            (tuple[int, str], (1, "a")),
            (tuple[Colour, ...], (Colour.RED, Colour.BLUE)),
            (frozenset[int], frozenset({2, 1})),
            (Mapping[str, Sequence[date]], {"a": [date(2024, 2, 29)]}),
            (dict[Colour, int], {Colour.RED: 1}),
            (dict, {"a": [None]}),
            (Nested, [1, [2, [3]]]),
            (datetime, datetime(2024, 1, 2, 3, 4, tzinfo=UTC)),
            (Decimal, Decimal("0.10")),
            (uuid.UUID, uuid.UUID(int=7)),
            (PurePosixPath, PurePosixPath("a/b")),
            (Any, {"é": "\x00🌍"}),
        ]:
            with self.subTest(kind):
                self.assertEqual(repr(rssrun.parse(kind, value)), repr(value))

    def test_a_number_takes_the_type_that_was_asked_for(self):
        self.assertEqual(repr(rssrun.parse(tuple[int, float], [2.0, 2])), "(2, 2.0)")

    def test_a_value_that_does_not_fit_says_where(self):
        for kind, value, words in [
            (Tree, {"name": "a", "children": [{}]}, "name"),
            (Options, {}, "size"),
            (Options, {"size": 1, "weight": 2}, "weight"),
            (Options, {"size": True}, "size"),
            (Annotated[int, {"minimum": 3}], 2, "3"),
            (dict[str, list[date]], {"days": ["soon"]}, "days"),
            (Decimal, "ten", "ten"),
        ]:
            with self.subTest(kind), self.assertRaisesRegex(ValueError, words):
                rssrun.parse(kind, value)

    def test_what_json_cannot_hold_is_refused(self):
        for value in float("nan"), b"bytes", object(), Tree:
            with self.subTest(value), self.assertRaises((TypeError, ValueError)):
                rssrun.emit("bad", value)


class Tools(unittest.TestCase):
    def test_a_signature_and_a_docstring_make_the_definition(self):
        def paint(tree: Tree, options: Options | None = None, *, coats: Annotated[int, {"minimum": 1}] = 2) -> StringIO:
            """Paint a tree.

            Args:
                options (Options): How to paint: a size,
                    and a colour.
                coats: How often.

            Returns:
                A report.
            """

        def record(required, **properties):
            return {"type": "object", "properties": properties, "required": [required], "additionalProperties": False}

        children = {"type": "array", "items": {"$ref": "#/$defs/Tree"}, "description": "What it holds."}
        tree = record("name", name={"type": "string", "description": "What it is called."}, children=children)
        tree["description"] = "A folder."
        colour = {"type": "string", "enum": ["red", "blue"], "description": "Its paint."}
        options = {"anyOf": [record("size", size={"type": "integer"}, colour=colour), {"type": "null"}]}
        options["description"] = "How to paint: a size, and a colour."
        coats = {"type": "integer", "minimum": 1, "description": "How often.", "default": 2}
        schema = {**record("tree", tree=tree, options=options, coats=coats), "$defs": {"Tree": tree}}
        wanted = {"name": "paint", "description": "Paint a tree.\n\nReturns:\n    A report.", "schema": schema}
        self.assertEqual(rssrun.Tool(paint).definition, wanted)

    def test_other_ways_to_write_a_docstring(self):
        def sphinx(self, word):
            """Find it.

            :param str word: What
                to find.
            :type word: str
            """

        def only_arguments(self, word):
            """Args:
            word: What to find.
            """

        for function, description in (sphinx, "Find it."), (only_arguments, ""):
            with self.subTest(function):
                definition = rssrun.Tool(function.__get__(self)).definition
                self.assertEqual(definition["description"], description)
                self.assertEqual(definition["schema"]["properties"], {"word": {"description": "What to find."}})

    def test_a_function_that_cannot_be_a_tool_says_why(self):
        def complex_number(z: list[complex]): ...
        def number_keys(counts: dict[int, int]): ...
        def hidden_type(file: StringIO): ...
        def rest(*words: str): ...

        for function, words in [
            (complex_number, "complex_number: z: JSON cannot hold complex"),
            (number_keys, "counts: the keys"),
            (hidden_type, "names StringIO"),
            (rest, "words cannot be"),
            (lambda: None, "has no name"),
        ]:
            with self.subTest(function), self.assertRaisesRegex(TypeError, words):
                rssrun.Tool(function)

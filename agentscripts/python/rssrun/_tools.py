"""Functions as tools for the model, and the host's tools as functions."""

import inspect
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from . import wire
from ._bridge import HostError
from ._codec import to_json
from ._shapes import describe_function
from .requests import AnswerOptions, ToolDefinitionFields

__all__ = ["Tool", "ToolError", "call_tool"]


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong.

    Any other exception goes to the model too, with its type, and its traceback goes to the log.
    """


class Tool:
    """A function that the model can call. `tools` takes plain functions too, so this is for another name or description.

    The annotations give the schema. The docstring describes the tool, and its "Args:" section or
    ":param" lines describe the parameters. What `functools.partial` has bound is hidden from the model.
    The function may be async. What it returns goes to the model: a str as it is, and the rest as JSON.
    A parameter that JSON cannot hold raises TypeError.
    """

    def __init__(self, function: Callable[..., object], *, name: str | None = None, description: str | None = None) -> None:
        own_name, summary, self._arguments = describe_function(function)
        if name is None and not own_name.isidentifier():
            raise TypeError(f"{function!r} has no name for the model: use Tool(function, name=...)")
        self._is_async = inspect.iscoroutinefunction(function)
        self.function = function
        """What runs when the model calls the tool."""
        self.name = name or own_name
        """What the model calls it by."""
        self.definition: ToolDefinitionFields = {
            "name": self.name,
            "description": summary if description is None else description,
            "schema": self._arguments.schema,
        }
        """What the model is shown."""

    def _start(self, arguments: object) -> AnswerOptions | Awaitable[AnswerOptions]:
        try:
            keywords = self._arguments.load(arguments)
        except ValueError as problem:
            return {"error": {"code": "invalid_arguments", "message": str(problem)}}
        try:
            result = self.function(**keywords)
            return _settle(result) if hasattr(result, "__await__") else _success(result)
        except Exception as error:
            return _failure(error)


async def _settle(result: Any) -> AnswerOptions:
    try:
        return _success(await result)
    except Exception as error:
        return _failure(error)


def _success(result: object) -> AnswerOptions:
    if result is None:
        return {"content": "Done."}
    return {"content": result if isinstance(result, str) else to_json(result)}


def _failure(error: Exception) -> AnswerOptions:
    if isinstance(error, HostError):
        return {"error": {"code": error.code, "message": error.message}}
    if isinstance(error, ToolError):
        return {"error": {"code": "tool_error", "message": str(error) or "the tool failed"}}
    traceback.print_exception(error)
    return {"error": {"code": "tool_error", "message": f"{type(error).__name__}: {error}"}}


def call_tool(name: str, /, **arguments: object) -> wire.Result:
    """Run one of the host's tools for the loop itself. No model sees it, and the tool's failure is in the result."""
    return wire.tool_call(name, arguments=arguments).result

"""Requests to the host, and its refusals."""

from __future__ import annotations

import sys

import _rssrun  # type: ignore[import-not-found]

from ._codec import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

__all__ = ["HostError", "request"]


class HostError(Exception):
    """A request that did not work. If nothing catches it, the run fails with its code."""

    def __init__(self, code: str, message: str, retryable: bool = False, window: int = 0) -> None:
        super().__init__(code, message)
        self.code = code
        """The kind of failure, such as "not_found"."""
        self.message = message
        """What went wrong, for people."""
        self.retryable = retryable
        """True if the same request may work later."""
        self.window = window
        """The model's context window when an overflow gave it away, or else 0."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Reply:
    """Something that the host said. `vars` gives its fields."""

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __json__(self) -> dict[str, Any]:
        return vars(self)


def request(op: str, /, **fields: object) -> dict[str, Any]:
    """Send one request to the host, and return its reply. The rest of the SDK is built on this.

    A field that is None is left out. A refusal raises HostError.
    """
    given = {name: value for name, value in fields.items() if value is not None}
    reply: dict[str, Any] = decode(_rssrun.call(encode({"op": op, **given})).decode("utf-8", "replace"))
    if reply["ok"]:
        return reply
    error = reply["error"]
    raise HostError(error["code"], error["message"], bool(error.get("retryable")), error.get("window") or 0)


def _fail_with_code(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    while isinstance(error, BaseExceptionGroup) and all(isinstance(each, HostError) for each in error.exceptions):
        error = error.exceptions[0]  # from a TaskGroup
        kind, trace = type(error), error.__traceback__
    _print_uncaught(kind, error, trace)
    if isinstance(error, HostError):
        sys.stdout.flush()
        request("run.finish", error={"code": error.code, "message": error.message})


_print_uncaught, sys.excepthook = sys.excepthook, _fail_with_code

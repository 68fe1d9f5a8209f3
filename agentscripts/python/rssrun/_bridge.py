"""Requests to the host, and its refusals."""

import json
from typing import Any

import _rssrun  # type: ignore[import-not-found]

from ._codec import to_json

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


def request(op: str, /, **fields: object) -> dict[str, Any]:
    """Send one request to the host, and return its reply. The rest of the SDK is built on this.

    A field that is None is left out. A refusal raises HostError.
    """
    given = {name: value for name, value in fields.items() if value is not None}
    reply: dict[str, Any] = json.loads(_rssrun.call(to_json({"op": op, **given}).encode()).decode(errors="replace"))
    if reply["ok"]:
        return reply
    error = reply["error"]
    raise HostError(error["code"], error["message"], bool(error.get("retryable")), error.get("window") or 0)


def fail_with_code(uncaught: BaseException) -> None:
    """End the run if an exception is a HostError, or a TaskGroup's group of those. The engine calls this."""
    while isinstance(uncaught, BaseExceptionGroup) and uncaught.split(HostError)[1] is None:
        uncaught = uncaught.exceptions[0]
    if isinstance(uncaught, HostError):
        request("run.finish", error={"code": uncaught.code, "message": uncaught.message})

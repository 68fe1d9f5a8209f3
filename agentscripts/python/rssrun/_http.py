"""HTTP requests, which the host makes."""

import binascii
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from . import wire
from ._codec import to_json
from ._durations import milliseconds

__all__ = ["Response", "fetch"]


class Response:
    """An HTTP response, of any status."""

    def __init__(self, reply: wire.FetchReply) -> None:
        self._reply = reply
        self.status = reply.status
        """A code such as 200."""
        self.ok = 200 <= reply.status < 300
        """True for a status from 200 to 299."""
        self.headers = reply.headers
        """The headers, with names in lower case."""

    def __repr__(self) -> str:
        return f"<Response {self.status}>"

    def __bool__(self) -> bool:
        return self.ok

    @property
    def content(self) -> bytes:
        """The body's bytes. Text is in UTF-8, however it was sent."""
        return binascii.a2b_base64(self._reply.base64) if self._reply.base64 else self._reply.body.encode()

    @property
    def text(self) -> str:
        """The body as text. Bytes that are not UTF-8 become U+FFFD."""
        return self.content.decode(errors="replace") if self._reply.base64 else self._reply.body

    def json(self) -> Any:
        """Read the body as JSON, or raise ValueError."""
        return json.loads(self.text.removeprefix("\ufeff"))


def fetch(
    url: str,
    *,
    method: str | None = None,
    headers: Mapping[str, str] | None = None,
    body: str | bytes | None = None,
    json: object = None,
    timeout: float | timedelta | None = None,
    max_bytes: int | None = None,
) -> Response:
    """Make an HTTP request to a host that the user has allowed. A response of any status is no error.

    `json` is a value to send in place of a body. The method is POST with either, and otherwise GET.
    The time-out is in seconds, and 30 by default.
    """
    if json is not None:
        if body is not None:
            raise TypeError("give fetch a body or json, not both")
        body = to_json(json)
        if not any(name.lower() == "content-type" for name in headers or ()):
            headers = {**(headers or {}), "content-type": "application/json"}
    if method is None and body is not None:
        method = "POST"
    base64 = None
    if body is not None and not isinstance(body, str):
        base64 = binascii.b2a_base64(body, newline=False).decode()
        body = None
    limit = milliseconds(timeout)
    reply = wire.http_fetch(url, method=method, headers=headers, body=body, base64=base64, timeout_ms=limit, max_bytes=max_bytes)
    return Response(reply)

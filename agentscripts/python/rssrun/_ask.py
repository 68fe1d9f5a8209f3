"""Single questions to the model, outside the loop's own threads."""

from __future__ import annotations

from ._threads import Thread, new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar, Unpack, overload

    from ._threads import Tools
    from .requests import ModelSettings

    T = TypeVar("T")

__all__ = ["ask", "ask_async", "set_concurrency"]

concurrency: int | None = None
_spare_threads: list[Thread] = []


def set_concurrency(limit: int) -> None:
    """Set how many awaited model calls are under way at once. The default is 8, and more than 100 counts as 100."""
    global concurrency
    if limit < 1:
        raise ValueError(f"the concurrency must be at least 1, not {limit}")
    concurrency = limit


def _scratch_thread(prompt: str) -> Thread:
    if not _spare_threads:
        return new_thread(prompt)
    thread = _spare_threads.pop()
    thread.splice(0, None, prompt)
    return thread


if TYPE_CHECKING:

    @overload
    def ask(prompt: str, *, tools: Tools = (), output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
    @overload
    def ask(prompt: str, *, tools: Tools = (), output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
    @overload
    def ask(prompt: str, *, tools: Tools = (), output: object, **settings: Unpack[ModelSettings]) -> Any: ...


def ask(prompt: str, *, tools: Tools = (), output: object = None, **settings: Unpack[ModelSettings]) -> Any:
    """Put one question to the model in a conversation of its own. This is `Thread.run`, with no tools by default."""
    thread = _scratch_thread(prompt)
    try:
        return thread.run(tools=tools, output=output, **settings)
    finally:
        _spare_threads.append(thread)


if TYPE_CHECKING:

    @overload
    async def ask_async(prompt: str, *, tools: Tools = (), output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
    @overload
    async def ask_async(prompt: str, *, tools: Tools = (), output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
    @overload
    async def ask_async(prompt: str, *, tools: Tools = (), output: object, **settings: Unpack[ModelSettings]) -> Any: ...


async def ask_async(prompt: str, *, tools: Tools = (), output: object = None, **settings: Unpack[ModelSettings]) -> Any:
    """Do as `ask` does. Any number of these may be gathered, and they then run side by side."""
    from ._idle import scratch_turn

    async with scratch_turn():
        thread = _scratch_thread(prompt)
        try:
            return await thread.run_async(tools=tools, output=output, **settings)
        finally:
            _spare_threads.append(thread)

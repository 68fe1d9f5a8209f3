"""Single questions to the model, outside the loop's own threads."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any, Unpack, overload
from weakref import WeakKeyDictionary

from ._threads import Thread, Tools, new_thread
from .requests import ModelSettings

__all__ = ["ask", "ask_async"]

MAX_SCRATCH_THREADS = 100

_scratch_limits: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()
_has_scratch_turn = ContextVar("has_scratch_turn", default=False)
_spare_threads: list[Thread] = []


@asynccontextmanager
async def _scratch_turn() -> AsyncIterator[None]:
    """Bound how many threads `ask_async` holds, as a run may have only so many."""
    if _has_scratch_turn.get():  # a tool's own question, which would wait for its caller
        yield
        return
    async with _scratch_limits.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(MAX_SCRATCH_THREADS)):
        token = _has_scratch_turn.set(True)
        try:
            yield
        finally:
            _has_scratch_turn.reset(token)


def _scratch_thread(prompt: str) -> Thread:
    if not _spare_threads:
        return new_thread(prompt)
    thread = _spare_threads.pop()
    thread.splice(0, None, prompt)
    return thread


@overload
def ask(prompt: str, *, tools: Tools = (), output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
@overload
def ask[T](prompt: str, *, tools: Tools = (), output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
@overload
def ask(prompt: str, *, tools: Tools = (), output: object, **settings: Unpack[ModelSettings]) -> Any: ...


def ask(prompt: str, *, tools: Tools = (), output: object = None, **settings: Unpack[ModelSettings]) -> Any:
    """Put one question to the model in a conversation of its own. This is `Thread.run`, with no tools by default."""
    thread = _scratch_thread(prompt)
    try:
        return thread.run(tools=tools, output=output, **settings)
    finally:
        _spare_threads.append(thread)


@overload
async def ask_async(prompt: str, *, tools: Tools = (), output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
@overload
async def ask_async[T](prompt: str, *, tools: Tools = (), output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
@overload
async def ask_async(prompt: str, *, tools: Tools = (), output: object, **settings: Unpack[ModelSettings]) -> Any: ...


async def ask_async(prompt: str, *, tools: Tools = (), output: object = None, **settings: Unpack[ModelSettings]) -> Any:
    """Do as `ask` does. Any number of these may be gathered, and they then run side by side."""
    async with _scratch_turn():
        thread = _scratch_thread(prompt)
        try:
            return await thread.run_async(tools=tools, output=output, **settings)
        finally:
            _spare_threads.append(thread)

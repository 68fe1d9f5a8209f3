"""What tasks await from the host.

The host serves one request at a time. So nothing is sent until every task is waiting, and then one
request makes all the model calls, or waits for all the messages until the next timer is due.
"""

import asyncio
from typing import Any, NamedTuple

import _rssrun  # type: ignore[import-not-found]

from . import wire
from ._bridge import HostError, request
from ._codec import to_json
from ._durations import milliseconds
from .requests import ModelOptions

__all__ = ["set_concurrency"]

# These keep a request within the host's limits.
MAX_BATCH_CALLS = 100
MAX_BATCH_BYTES = 8 << 20
MAX_WAIT_SECONDS = 365 * 24 * 3600


class ModelCall(NamedTuple):
    """A call that has not been sent."""

    fields: dict[str, Any]
    size: int


_calls: dict[asyncio.Future[wire.Answer], ModelCall] = {}
_receivers: dict[asyncio.Future[Any], str | None] = {}
_concurrency: int | None = None
unclaimed: dict[str | None, list[Any]] = {}
"""Messages whose task was cancelled just as they came, by the signal's name or, for input, None."""


def set_concurrency(limit: int) -> None:
    """Set how many awaited model calls are under way at once. The default is 8, and more than 100 counts as 100."""
    global _concurrency
    if limit < 1:
        raise ValueError(f"the concurrency must be at least 1, not {limit}")
    _concurrency = limit


async def ask(thread: str, options: ModelOptions) -> wire.Answer:
    """Make a model call in the next batch."""
    fields = {"thread": thread, **options}
    answer: asyncio.Future[wire.Answer] = asyncio.get_running_loop().create_future()
    _calls[answer] = ModelCall(fields, len(to_json(fields).encode()))
    try:
        return await answer
    finally:
        del _calls[answer]


async def receive(name: str | None, timeout: float | None) -> Any:
    """Take a signal of a name or, for None, input."""
    message = asyncio.get_running_loop().create_future()
    _receivers[message] = name
    try:
        await asyncio.wait([message], timeout=timeout)
    except asyncio.CancelledError:
        if message.done() and not message.exception():
            unclaimed.setdefault(name, []).append(message.result())
        raise
    finally:
        del _receivers[message]
    if not message.done():
        raise TimeoutError("no input came in time" if name is None else f"the signal {name!r} did not come in time")
    return message.result()


def _on_idle() -> bool:
    batch = _next_batch()
    # With model calls to make, a look for messages lets one interrupt a task that never rests.
    if _receivers and _deliver(0 if batch else _until_next_timer()):
        return True
    if batch:
        _send(batch)
    return bool(batch or _receivers)


def _next_batch() -> list[asyncio.Future[wire.Answer]]:
    by_thread: dict[str, asyncio.Future[wire.Answer]] = {}
    size = 0
    for answer, call in _calls.items():
        if answer.done() or call.fields["thread"] in by_thread:
            continue
        size += call.size
        if by_thread and (size > MAX_BATCH_BYTES or len(by_thread) == MAX_BATCH_CALLS):
            break
        by_thread[call.fields["thread"]] = answer
    return list(by_thread.values())


def _send(batch: list[asyncio.Future[wire.Answer]]) -> None:
    try:
        results = request("provider.batch", calls=[_calls[each].fields for each in batch], concurrency=_concurrency)
    except HostError as refusal:
        if len(batch) == 1:
            batch[0].set_exception(refusal)
        else:  # nothing was asked, so halves find the calls that are at fault
            _send(batch[: len(batch) // 2])
            _send(batch[len(batch) // 2 :])
        return
    for answer, result in zip(batch, results["results"], strict=True):
        if result["ok"]:
            answer.set_result(wire.Answer(result))
        else:
            answer.set_exception(HostError(**vars(wire.Failure(result["error"]))))


def _until_next_timer() -> int | None:
    loop = asyncio.get_running_loop()
    timers: list[asyncio.TimerHandle] = loop._scheduled  # type: ignore[attr-defined]
    due = min((timer.when() for timer in timers if not timer.cancelled()), default=None)
    return None if due is None else milliseconds(min(due - loop.time(), MAX_WAIT_SECONDS))


def _deliver(timeout_ms: int | None) -> bool:
    for name, value in _arrivals(timeout_ms):
        receiver = next((each for each, wanted in _receivers.items() if wanted == name), None)
        if receiver:
            receiver.set_result(value)
    return any(receiver.done() for receiver in _receivers)


def _arrivals(timeout_ms: int | None) -> list[tuple[str | None, Any]]:
    wanted = dict.fromkeys(_receivers.values())
    for name in wanted:
        if unclaimed.get(name):
            return [(name, unclaimed[name].pop(0))]
    names = [name for name in wanted if name is not None]
    try:
        if names:
            signal = wire.signal_wait(names[0], or_names=names[1:] or None, or_input=None in wanted, timeout_ms=timeout_ms)
            if not signal.has_input:
                return [] if signal.timed_out else [(signal.name or names[0], signal.value)]
        reply = wire.input_next(timeout_ms=timeout_ms)
    except HostError as refusal:
        for receiver in _receivers:
            receiver.set_exception(refusal)
        return []
    return [] if reply.timed_out else [(None, reply.text)]


_rssrun.on_idle = _on_idle

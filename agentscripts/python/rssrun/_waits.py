"""Waits for people and for other systems. A long one suspends the run."""

from datetime import timedelta
from typing import Any

from . import wire
from ._durations import milliseconds, seconds
from ._idle import receive, unclaimed

__all__ = ["ask_approval", "poll_input", "wait_for_input", "wait_for_input_async", "wait_for_signal", "wait_for_signal_async"]


def ask_approval(title: str, payload: object = None) -> wire.Decision:
    """Show a person a title and a payload, and wait for their decision, which is true if they agreed."""
    return wire.approval_ask(title, payload=payload)


def wait_for_signal(name: str, timeout: float | timedelta | None = None) -> Any:
    """Return the value of the oldest unread signal of a name, or raise TimeoutError after so many seconds."""
    if unclaimed.get(name):
        return unclaimed[name].pop(0)
    signal = wire.signal_wait(name, timeout_ms=milliseconds(timeout))
    if signal.timed_out:
        raise TimeoutError(f"the signal {name!r} did not come in time")
    return signal.value


def wait_for_input(timeout: float | timedelta | None = None) -> str:
    """Return the oldest unread message from a person, or raise TimeoutError after so many seconds."""
    if unclaimed.get(None):
        return str(unclaimed[None].pop(0))
    reply = wire.input_next(timeout_ms=milliseconds(timeout))
    if reply.timed_out:
        raise TimeoutError("no input came in time")
    return reply.text


def poll_input() -> str:
    """Take the oldest unread message from a person without waiting, or return ""."""
    return wait_for_input() if unclaimed.get(None) else wire.input_next(wait=False).text


async def wait_for_signal_async(name: str, timeout: float | timedelta | None = None) -> Any:
    """Do as `wait_for_signal` does, while other tasks and timers go on. A cancelled wait takes no signal."""
    if milliseconds(timeout) == 0:
        return wait_for_signal(name, 0)
    return await receive(name, seconds(timeout))


async def wait_for_input_async(timeout: float | timedelta | None = None) -> str:
    """Do as `wait_for_input` does, while other tasks and timers go on. A cancelled wait takes no input."""
    if milliseconds(timeout) == 0:
        return wait_for_input(0)
    return str(await receive(None, seconds(timeout)))

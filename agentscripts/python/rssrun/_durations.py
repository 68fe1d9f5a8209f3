"""Time-outs, which are seconds or a timedelta."""

import math
from datetime import timedelta


def seconds(time: float | timedelta | None) -> float | None:
    """Return a time-out as a number."""
    return time.total_seconds() if isinstance(time, timedelta) else time


def milliseconds(time: float | timedelta | None) -> int | None:
    """Round a time-out up to what the host takes. One that has passed is 0."""
    time = seconds(time)
    return None if time is None else max(0, math.ceil(time * 1000))

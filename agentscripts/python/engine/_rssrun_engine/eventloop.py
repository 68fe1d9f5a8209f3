"""asyncio's event loop, for a guest that has a clock but no sockets or threads."""

import asyncio
import time

import _rssrun


class Waiter:
    """Stands where a selector would. Only the host's replies and the clock can wake a task."""

    def select(self, timeout):
        if timeout == 0 or (_rssrun.on_idle is not None and _rssrun.on_idle()):
            return []
        if timeout is None:
            raise RuntimeError("deadlock: every task waits, and nothing is left that could wake one")
        time.sleep(timeout)
        return []


class EventLoop(asyncio.BaseEventLoop):
    def __init__(self):
        super().__init__()
        self._selector = Waiter()

    def _process_events(self, events):
        """There are none."""

    def _write_to_self(self):
        """No other thread can need to wake this one."""

    def run_in_executor(self, executor, function, *args):
        """Runs the function at the loop's next step, since there are no threads."""
        self._check_closed()
        future = self.create_future()

        def run():
            if future.cancelled():
                return
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)

        self.call_soon(run)
        return future


def install():
    asyncio.EventLoop = asyncio.SelectorEventLoop = EventLoop
    asyncio.DefaultEventLoopPolicy._loop_factory = EventLoop

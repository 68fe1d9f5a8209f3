"""The rssrun SDK, for version 1 of the guest interface.

    import rssrun

    def weather(city: str) -> str:
        "Give today's weather."
        return "sunny"

    rssrun.main.run(tools=[weather])

Calls block until the host answers. Those whose names end in `_async` are awaited instead, and
model calls that are awaited together run together. To sleep, use `time.sleep` or `asyncio.sleep`.
"""

# The engine starts from a snapshot that has imported all of this, so it costs a run nothing.
from ._ask import *
from ._bridge import *
from ._children import *
from ._files import *
from ._http import *
from ._idle import *
from ._run import *
from ._threads import *
from ._tools import *
from ._values import *
from ._waits import *
from .wire import *

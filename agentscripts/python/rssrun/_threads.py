"""Conversations, and the ordinary tool loop."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Unpack, overload

from . import _idle, wire
from ._bridge import HostError
from ._codec import to_json
from ._tools import Tool
from ._values import extract, schema_of
from .requests import AnswerOptions, DraftFields, ModelOptions, ModelSettings, ReadOptions

type Tools = Iterable[str | Tool | Callable[..., object]] | None

__all__ = ["Thread", "main", "new_thread"]

MAX_CORRECTIONS = 2


class Thread:
    """A conversation. The host holds its messages.

    A new message is a str from the user, or a dict such as {"role": "assistant", "text": "Noted."}.
    {"copy": 0} stands for the message at that index, and may have a new "text".
    """

    def __init__(self, name: str) -> None:
        self.name = name
        """A name such as "main" or "t1"."""
        self._functions: dict[str, Tool] = {}
        self._unanswered: list[wire.Call] = []

    def __repr__(self) -> str:
        return f"Thread({self.name!r})"

    @overload
    def run(self, *, tools: Tools = None, output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
    @overload
    def run[T](self, *, tools: Tools = None, output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
    @overload
    def run(self, *, tools: Tools = None, output: object, **settings: Unpack[ModelSettings]) -> Any: ...

    def run(self, *, tools: Tools = None, output: object = None, **settings: Unpack[ModelSettings]) -> Any:
        """Ask the model and run its calls until it makes none, and return its text. `tools` is as in `ask`.

        With `output`, a type such as a dataclass or else a JSON Schema, return a value of that type. The model
        may correct itself twice, and then this raises HostError with the code invalid_output.
        An answer that is cut off raises incomplete, and a refusal raises refusal.
        """
        ending = _Ending(self, output, self._offer(tools, settings))
        while True:
            answer = self._note(wire.provider_call(self.name, **ending.options))
            if answer.tool_calls:
                self.dispatch()
            if ending.accepts(answer):
                return ending.result

    @overload
    async def run_async(self, *, tools: Tools = None, output: None = None, **settings: Unpack[ModelSettings]) -> str: ...
    @overload
    async def run_async[T](self, *, tools: Tools = None, output: type[T], **settings: Unpack[ModelSettings]) -> T: ...
    @overload
    async def run_async(self, *, tools: Tools = None, output: object, **settings: Unpack[ModelSettings]) -> Any: ...

    async def run_async(self, *, tools: Tools = None, output: object = None, **settings: Unpack[ModelSettings]) -> Any:
        """Do as `run` does. The model calls of threads that are awaited together run side by side."""
        ending = _Ending(self, output, self._offer(tools, settings))
        while True:
            answer = self._note(await _idle.ask(self.name, ending.options))
            if answer.tool_calls:
                await self.dispatch_async()
            if ending.accepts(answer):
                return ending.result

    def ask(self, *, tools: Tools = None, **settings: Unpack[ModelSettings]) -> wire.Answer:
        """Send the thread to the model once, and append the answer.

        `tools` lists what the model may call: functions, and names of the host's tools. "*" stands for
        all of the host's, which is the default.
        """
        return self._note(wire.provider_call(self.name, **self._offer(tools, settings)))

    async def ask_async(self, *, tools: Tools = None, **settings: Unpack[ModelSettings]) -> wire.Answer:
        """Do as `ask` does. The calls of threads that are awaited together run side by side."""
        return self._note(await _idle.ask(self.name, self._offer(tools, settings)))

    def dispatch(self, calls: Iterable[wire.Call] | None = None, *, content: bool = False) -> list[wire.Result]:
        """Run the given calls, or all unanswered ones, in order, and append their results.

        Async functions that are called one after another run together. The results of the host's tools
        carry their text only with `content`.
        """
        if calls is None and not self._functions:
            return self._dispatch_on_host(None, content)
        results: list[wire.Result] = []
        for group in self._groups(calls):
            if self._function(group[0]):
                results += self._record(group, _block_on(self._start(group)))
            else:
                results += self._dispatch_on_host(group, content)
        return results

    async def dispatch_async(self, calls: Iterable[wire.Call] | None = None, *, content: bool = False) -> list[wire.Result]:
        """Do as `dispatch` does, but let other tasks go on while an async function waits."""
        if calls is None and not self._functions:
            return self._dispatch_on_host(None, content)
        results: list[wire.Result] = []
        for group in self._groups(calls):
            if self._function(group[0]):
                results += self._record(group, await _gather(self._start(group)))
            else:
                results += self._dispatch_on_host(group, content)
        return results

    def answer(self, call: wire.Call, content: str) -> wire.Result:
        """Give a call its result, in place of its tool."""
        return self._answered(wire.tool_answer(self.name, call.id, content=content).result)

    def refuse(self, call: wire.Call, code: str, message: str) -> wire.Result:
        """Answer a call with an error, in place of its tool."""
        return self._answered(wire.tool_answer(self.name, call.id, error={"code": code, "message": message}).result)

    def append(self, *messages: str | DraftFields) -> None:
        """Add messages. Calls that are still unanswered are not executed."""
        wire.thread_append(self.name, _drafts(messages))
        self._unanswered = []

    def splice(self, start: int, end: int | None, *messages: str | DraftFields) -> None:
        """Replace the messages from `start` up to `end`. Every call must keep its result."""
        wire.thread_splice(self.name, start, _drafts(messages), end=end)

    def branch(self, *messages: str | DraftFields) -> Thread:
        """Start a side conversation, which can copy messages of this one."""
        return Thread(wire.thread_new(self.name, _drafts(messages)).thread)

    def read(self, **options: Unpack[ReadOptions]) -> list[wire.Message]:
        """Return the messages from `start` up to `end`. `content=False` leaves out their text and arguments."""
        return wire.thread_read(self.name, **options).messages

    def length(self) -> int:
        """Count the messages."""
        return wire.thread_read(self.name, end=0).length

    def measure(self) -> wire.Size:
        """Estimate the next request. `window` is 0 if it is not known."""
        return wire.thread_measure(self.name)

    def _offer(self, tools: Tools, settings: ModelSettings) -> ModelOptions:
        options: ModelOptions = {"tools": None, **settings}
        self._functions = {}
        if tools is None:
            return options
        names = []
        for each in [tools] if isinstance(tools, str) else tools:
            if isinstance(each, str):
                names.append(each)
                continue
            tool = each if isinstance(each, Tool) else Tool(each)
            if self._functions.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are called {tool.name}: rename one with Tool(function, name=...)")
            options["define"] = [*(options.get("define") or ()), tool.definition]
        if "*" not in names:
            options["tools"] = names
        return options

    def _note(self, answer: wire.Answer) -> wire.Answer:
        self._unanswered = list(answer.tool_calls)
        return answer

    def _answered(self, result: wire.Result) -> wire.Result:
        self._unanswered = [call for call in self._unanswered if call.id != result.id]
        return result

    def _function(self, call: wire.Call) -> Tool | None:
        # A call whose arguments miss the schema has none, and the host tells the model why.
        return None if call.arguments is None else self._functions.get(call.name)

    def _groups(self, calls: Iterable[wire.Call] | None) -> list[list[wire.Call]]:
        """Split calls into what runs in one go: a row of the host's, a row of async functions, or one plain function."""
        groups: list[list[wire.Call]] = []
        last = None
        for call in self._unanswered if calls is None else calls:
            function = self._function(call)
            kind = "host" if function is None else "async" if function._is_async else call.id
            if kind != last:
                groups.append([])
            groups[-1].append(call)
            last = kind
        return groups

    def _dispatch_on_host(self, calls: list[wire.Call] | None, content: bool) -> list[wire.Result]:
        ids = None if calls is None else [call.id for call in calls]
        return [self._answered(each) for each in wire.tool_dispatch(self.name, calls=ids, content=content or None).results]

    def _start(self, calls: list[wire.Call]) -> list[AnswerOptions | Awaitable[AnswerOptions]]:
        return [self._functions[call.name]._start(call.arguments) for call in calls]

    def _record(self, calls: list[wire.Call], outcomes: list[AnswerOptions]) -> list[wire.Result]:
        pairs = zip(calls, outcomes, strict=True)
        return [self._answered(wire.tool_answer(self.name, call.id, **outcome).result) for call, outcome in pairs]


class _Ending:
    """Decides whether an answer is the result, and otherwise tells the model what is wrong."""

    def __init__(self, thread: Thread, output: object, options: ModelOptions) -> None:
        self.thread, self.options = thread, options
        self.output = None if output is str else output
        self.corrections = 0
        self.result: object = None
        if self.output is None:
            return
        schema = schema_of(output)
        wanted = f"Give your final answer as JSON that meets this JSON Schema:\n{to_json(schema)}"
        options["system"] = f"{options.get('system') or ''}\n\n{wanted}".lstrip()
        # Servers take only an object here, and some call no tools while they hold an answer to a schema.
        if options.get("tools") == [] and not options.get("define") and schema.get("type") == "object":
            options["schema"] = schema

    def accepts(self, answer: wire.Answer) -> bool:
        if answer.tool_calls:
            if self.options.get("tool_choice") == "required":  # or the model could never end
                self.options["tool_choice"] = "auto"
            return False
        if answer.stop_reason == "refusal":
            raise HostError("refusal", f"the model refused: {answer.text}")
        if answer.stop_reason == "length":
            raise HostError("incomplete", "the answer was cut off at the limit on its length")
        if answer.stop_reason == "text_call":
            return self._correct("incomplete", "the answer spells out a tool call as text, so nothing ran", "Make a real call.")
        if not answer.text.strip():
            return self._correct("incomplete", "the answer is blank", "Go on, or give your final answer.")
        try:
            self.result = answer.text if self.output is None else extract(self.output, answer.text)
        except ValueError as problem:
            advice = "Answer again, with only the corrected JSON."
            return self._correct("invalid_output", f"the answer does not meet the schema: {problem}", advice)
        return True

    def _correct(self, code: str, problem: str, advice: str) -> bool:
        self.corrections += 1
        if self.corrections > MAX_CORRECTIONS:
            raise HostError(code, problem) from None
        self.thread.append(f"That did not work, because {problem}\n{advice}")
        return False


async def _gather(started: list[AnswerOptions | Awaitable[AnswerOptions]]) -> list[AnswerOptions]:
    awaited = iter(await asyncio.gather(*(each for each in started if not isinstance(each, dict))))
    return [each if isinstance(each, dict) else next(awaited) for each in started]


def _block_on(started: list[AnswerOptions | Awaitable[AnswerOptions]]) -> list[AnswerOptions]:
    ready = [each for each in started if isinstance(each, dict)]
    if len(ready) == len(started):
        return ready
    if asyncio._get_running_loop():
        raise RuntimeError("an async tool cannot block a running event loop: await run_async or dispatch_async instead")
    return asyncio.run(_gather(started))


def _drafts(messages: Sequence[str | DraftFields]) -> list[DraftFields]:
    return [{"role": "user", "text": each} if isinstance(each, str) else each for each in messages]


main = Thread("main")
"""The thread that starts with the prompt. Its last answer is the run's result."""


def new_thread(*messages: str | DraftFields) -> Thread:
    """Start a side conversation. A run may have 1,000."""
    return main.branch(*messages)

# Code generated from host/internal/wire. DO NOT EDIT.

"""A function for each operation of the guest interface, and a class for each reply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, Unpack

from . import requests
from ._bridge import request
from ._codec import Reply

__all__ = [
    "Skill",
    "Environment",
    "ToolDefinition",
    "Limits",
    "Context",
    "Failure",
    "Call",
    "Usage",
    "Answer",
    "BatchResult",
    "BatchReply",
    "Result",
    "DispatchReply",
    "ResultReply",
    "ThreadReply",
    "LengthReply",
    "Message",
    "ReadReply",
    "Size",
    "Validation",
    "ArtifactReply",
    "Page",
    "Instructions",
    "InstructionsReply",
    "SpawnReply",
    "Outcome",
    "WaitReply",
    "ApplyReply",
    "InputReply",
    "Signal",
    "Decision",
    "FetchReply",
    "FileContent",
    "FileEntry",
    "Listing",
    "run_context",
    "run_finish",
    "provider_call",
    "provider_batch",
    "tool_dispatch",
    "tool_answer",
    "tool_call",
    "thread_new",
    "thread_append",
    "thread_splice",
    "thread_read",
    "thread_measure",
    "schema_validate",
    "artifact_put",
    "artifact_read",
    "instructions_find",
    "agent_spawn",
    "agent_wait",
    "agent_apply",
    "input_next",
    "timer_sleep",
    "signal_wait",
    "approval_ask",
    "http_fetch",
    "file_read",
    "file_list",
    "event_emit",
]


def run_context() -> Context:
    """run_context describes the run."""
    return Context(request("run.context"))


def run_finish(**options: Unpack[requests.FinishOptions]) -> None:
    """run_finish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work."""
    request("run.finish", **options)


def provider_call(thread: str, **options: Unpack[requests.ModelOptions]) -> Answer:
    """provider_call sends a thread to the model, and appends the answer."""
    return Answer(request("provider.call", thread=thread, **options))


def provider_batch(calls: Sequence[requests.BatchCallFields], **options: Unpack[requests.BatchOptions]) -> BatchReply:
    """provider_batch makes many model calls side by side, each on a thread of its own."""
    return BatchReply(request("provider.batch", calls=calls, **options))


def tool_dispatch(thread: str, **options: Unpack[requests.DispatchOptions]) -> DispatchReply:
    """tool_dispatch runs unanswered calls, and appends their results."""
    return DispatchReply(request("tool.dispatch", thread=thread, **options))


def tool_answer(thread: str, id: str, **options: Unpack[requests.AnswerOptions]) -> ResultReply:
    """tool_answer gives a call the loop's own result."""
    return ResultReply(request("tool.answer", thread=thread, id=id, **options))


def tool_call(name: str, **options: Unpack[requests.ToolOptions]) -> ResultReply:
    """tool_call runs a tool for the loop itself, on no thread."""
    return ResultReply(request("tool.call", name=name, **options))


def thread_new(thread: str, messages: Sequence[requests.DraftFields]) -> ThreadReply:
    """thread_new starts a side conversation, which can copy messages of the named thread."""
    return ThreadReply(request("thread.new", thread=thread, messages=messages))


def thread_append(thread: str, messages: Sequence[requests.DraftFields]) -> LengthReply:
    """thread_append adds new messages, and no copies."""
    return LengthReply(request("thread.append", thread=thread, messages=messages))


def thread_splice(thread: str, start: int, messages: Sequence[requests.DraftFields], **options: Unpack[requests.SpliceOptions]) -> LengthReply:
    """thread_splice replaces a range of messages."""
    return LengthReply(request("thread.splice", thread=thread, start=start, messages=messages, **options))


def thread_read(thread: str, **options: Unpack[requests.ReadOptions]) -> ReadReply:
    """thread_read returns a range of messages."""
    return ReadReply(request("thread.read", thread=thread, **options))


def thread_measure(thread: str) -> Size:
    """thread_measure estimates a thread's next request."""
    return Size(request("thread.measure", thread=thread))


def schema_validate(schema: object, **options: Unpack[requests.ValidateOptions]) -> Validation:
    """schema_validate checks JSON against a JSON Schema."""
    return Validation(request("schema.validate", schema=schema, **options))


def artifact_put(text: str) -> ArtifactReply:
    """artifact_put stores text."""
    return ArtifactReply(request("artifact.put", text=text))


def artifact_read(artifact: str, **options: Unpack[requests.ReadArtifactOptions]) -> Page:
    """artifact_read returns a page of an artifact."""
    return Page(request("artifact.read", artifact=artifact, **options))


def instructions_find(**options: Unpack[requests.InstructionsOptions]) -> InstructionsReply:
    """instructions_find lists the rules of the folders above a path, outermost first."""
    return InstructionsReply(request("instructions.find", **options))


def agent_spawn(prompt: str, **options: Unpack[requests.SpawnOptions]) -> SpawnReply:
    """agent_spawn starts a child run."""
    return SpawnReply(request("agent.spawn", prompt=prompt, **options))


def agent_wait(**options: Unpack[requests.WaitOptions]) -> WaitReply:
    """agent_wait waits for children."""
    return WaitReply(request("agent.wait", **options))


def agent_apply(agent: str) -> ApplyReply:
    """agent_apply brings in the changes of a child's draft, whole or not at all."""
    return ApplyReply(request("agent.apply", agent=agent))


def input_next(**options: Unpack[requests.InputOptions]) -> InputReply:
    """input_next takes what a person has sent."""
    return InputReply(request("input.next", **options))


def timer_sleep(ms: int) -> None:
    """timer_sleep waits for a time. A long wait suspends the run."""
    request("timer.sleep", ms=ms)


def signal_wait(name: str, **options: Unpack[requests.SignalOptions]) -> Signal:
    """signal_wait takes the oldest unread signal of a name, and waits if there is none."""
    return Signal(request("signal.wait", name=name, **options))


def approval_ask(title: str, **options: Unpack[requests.ApprovalOptions]) -> Decision:
    """approval_ask asks a person to approve something of the loop's own."""
    return Decision(request("approval.ask", title=title, **options))


def http_fetch(url: str, **options: Unpack[requests.FetchOptions]) -> FetchReply:
    """http_fetch makes an HTTP request to a host that the user has allowed."""
    return FetchReply(request("http.fetch", url=url, **options))


def file_read(path: str, **options: Unpack[requests.ReadFileOptions]) -> FileContent:
    """file_read returns a file's exact content."""
    return FileContent(request("file.read", path=path, **options))


def file_list(**options: Unpack[requests.ListFilesOptions]) -> Listing:
    """file_list lists files."""
    return Listing(request("file.list", **options))


def event_emit(name: str, **options: Unpack[requests.EmitOptions]) -> None:
    """event_emit adds an event of the loop's own to the journal."""
    request("event.emit", name=name, **options)


class Skill(Reply):
    """A Skill is a folder with a SKILL.md, which a model reads when it needs it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.name: str = fields.get("name") or ""
        """name is what it is called."""
        self.description: str = fields.get("description") or ""
        """description says when to use it."""
        self.path: str = fields.get("path") or ""
        """path is where it is."""


class Environment(Reply):
    """Environment is what a run found at its start."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.date: str = fields.get("date") or ""
        """date is the host's local date, as in 2026-01-31."""
        self.mode: Literal["read-only", "workspace", "ask"] = fields.get("mode", "")
        """mode is "read-only", "workspace" or "ask"."""
        self.shell: Literal["bash", "sh", ""] = fields.get("shell", "")
        """shell is "bash" or "sh". It is empty, like the next three, if the run has no commands."""
        self.sandbox: Literal["on", "off", "unavailable", ""] = fields.get("sandbox", "")
        """sandbox is "on", "off", or "unavailable", which means that commands are refused."""
        self.network: Literal["host", "loopback", "none", ""] = fields.get("network", "")
        """network is what commands reach: "host", a private "loopback", or "none"."""
        self.allowed_paths: list[str] = fields.get("allowed_paths") or []
        """allowed_paths are those that the user has opened to the sandbox."""
        self.allowed_hosts: list[str] = fields.get("allowed_hosts") or []
        """allowed_hosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries."""
        self.git_status: Literal["clean", "changed", "unknown", "none"] = fields.get("git_status", "")
        """git_status is "clean", "changed", "unknown", or "none" without a repository."""
        self.git_branch: str = fields.get("git_branch") or ""
        """git_branch is the branch that is checked out or being rebased. It is untrusted text."""
        self.git_commit: str = fields.get("git_commit") or ""
        """git_commit is the start of HEAD's id, if it is detached."""
        self.git_operation: Literal["rebase", "am", "merge", "cherry-pick", "revert", "bisect", ""] = fields.get("git_operation", "")
        """git_operation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect"."""


class ToolDefinition(Reply):
    """A ToolDefinition is something that a model can call."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.name: str = fields.get("name") or ""
        """name is what the model calls it by."""
        self.description: str = fields.get("description") or ""
        """description says what it is for."""
        self.schema: Any = fields.get("schema")
        """schema is the JSON Schema of its arguments."""
        self.read_only: bool = bool(fields.get("read_only"))
        """read_only is true if one of the host's tools has no effect."""


class Limits(Reply):
    """Limits bound a run. Zero is no limit, or none that is known."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.max_turns: int = fields.get("max_turns") or 0
        """max_turns bounds the model's answers."""
        self.max_tool_calls: int = fields.get("max_tool_calls") or 0
        """max_tool_calls bounds the tool calls."""
        self.max_tokens: int = fields.get("max_tokens") or 0
        """max_tokens bounds the tokens of the whole run."""
        self.max_tool_output_bytes: int = fields.get("max_tool_output_bytes") or 0
        """max_tool_output_bytes bounds what the model sees of one result."""
        self.context_window: int = fields.get("context_window") or 0
        """context_window bounds the tokens of one request."""


class Context(Reply):
    """Context is what a run was given."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.prompt: str = fields.get("prompt") or ""
        """prompt is what the user asked. It is already on the main thread."""
        self.input: Any = fields.get("input")
        """input is the JSON given with the task, or null."""
        self.output_schema: dict[str, Any] | None = fields.get("output_schema")
        """output_schema is what the run's value must meet, or null."""
        self.instructions: str = fields.get("instructions") or ""
        """instructions are the user's rules and the repository's, down to the workspace, with their imports."""
        self.skills: list[Skill] = [Skill(item) for item in fields.get("skills") or ()]
        """skills are the workspace's skills."""
        self.can_spawn: bool = bool(fields.get("can_spawn"))
        """can_spawn is false where agents may nest no deeper."""
        self.workspace: str = fields.get("workspace") or ""
        """workspace is a path. It is empty if the run has none, and so no file or command tools."""
        self.platform: str = fields.get("platform") or ""
        """platform is the host's operating system."""
        self.environment: Environment = Environment(fields.get("environment") or {})
        """environment is what the run found at its start."""
        self.model: str = fields.get("model") or ""
        """model answers by default."""
        self.tools: list[ToolDefinition] = [ToolDefinition(item) for item in fields.get("tools") or ()]
        """tools are the host's tools."""
        self.limits: Limits = Limits(fields.get("limits") or {})
        """limits are what the host enforces."""


class Failure(Reply):
    """A Failure is a refused request, or the failure of a child, a call or the loop."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.code: str = fields.get("code") or ""
        """code is the kind of failure, such as "not_found"."""
        self.message: str = fields.get("message") or ""
        """message is what went wrong, for people."""
        self.retryable: bool = bool(fields.get("retryable"))
        """retryable is true if the same request may work later."""
        self.window: int = fields.get("window") or 0
        """window is the model's context window, when an overflow gave it away."""


class Call(Reply):
    """A Call is a model's request to use a tool."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.id: str = fields.get("id") or ""
        """id is unique in the run."""
        self.name: str = fields.get("name") or ""
        """name is the tool's."""
        self.arguments: dict[str, Any] | None = fields.get("arguments")
        """arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why."""
        self.has_path: bool = bool(fields.get("has_path"))
        """has_path is set in an answer if the call names a path or cwd."""


class Usage(Reply):
    """Usage counts the tokens of a model call, or of a child."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.input_tokens: int = fields.get("input_tokens") or 0
        """input_tokens were sent."""
        self.output_tokens: int = fields.get("output_tokens") or 0
        """output_tokens were received."""


class Answer(Reply):
    """An Answer is what the model said. It is already on the thread."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.text: str = fields.get("text") or ""
        """text is the model's words."""
        self.stop_reason: Literal["end", "tool_calls", "length", "refusal", "text_call"] = fields.get("stop_reason", "")
        """stop_reason is "end", "tool_calls", "length", "refusal" or "text_call"."""
        self.tool_calls: list[Call] = [Call(item) for item in fields.get("tool_calls") or ()]
        """tool_calls are the tools that it wants run."""
        self.usage: Usage = Usage(fields.get("usage") or {})
        """usage counts the tokens of this call."""


class BatchResult(Reply):
    """A BatchResult is the reply of one provider.call: an answer, or an error."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.text: str = fields.get("text") or ""
        """text is the model's words."""
        self.stop_reason: Literal["end", "tool_calls", "length", "refusal", "text_call"] = fields.get("stop_reason", "")
        """stop_reason is "end", "tool_calls", "length", "refusal" or "text_call"."""
        self.tool_calls: list[Call] = [Call(item) for item in fields.get("tool_calls") or ()]
        """tool_calls are the tools that it wants run."""
        self.usage: Usage = Usage(fields.get("usage") or {})
        """usage counts the tokens of this call."""
        self.ok: bool = bool(fields.get("ok"))
        """ok is true if the model answered."""
        self.error: Failure | None = Failure(held) if (held := fields.get("error")) else None
        """error is why it did not."""

    def __bool__(self) -> bool:
        return self.ok


class BatchReply(Reply):
    """BatchReply has a result for each call, in order."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.results: list[BatchResult] = [BatchResult(item) for item in fields.get("results") or ()]
        """results may each be a failure, which leaves the others as they are."""


class Result(Reply):
    """A Result is what a call came to."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.id: str = fields.get("id") or ""
        """id is the call's."""
        self.name: str = fields.get("name") or ""
        """name is the tool's."""
        self.call_digest: str = fields.get("call_digest") or ""
        """call_digest is equal for the same tool and arguments."""
        self.result_digest: str = fields.get("result_digest") or ""
        """result_digest is equal for the same content."""
        self.ok: bool = bool(fields.get("ok"))
        """ok is true if the call succeeded."""
        self.content: str = fields.get("content") or ""
        """content is what the model sees. A dispatch leaves it out unless asked."""
        self.data: dict[str, Any] = fields.get("data") or {}
        """data holds small facts for loops, such as an exit code."""
        self.error: Failure | None = Failure(held) if (held := fields.get("error")) else None
        """error is why it failed, if it did."""
        self.truncated: bool = bool(fields.get("truncated"))
        """truncated is true if the content was cut short."""
        self.artifacts: list[str] = fields.get("artifacts") or []
        """artifacts hold the whole output."""

    def __bool__(self) -> bool:
        return self.ok


class DispatchReply(Reply):
    """DispatchReply has a result for each call, in order."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.results: list[Result] = [Result(item) for item in fields.get("results") or ()]
        """results are already on the thread."""


class ResultReply(Reply):
    """ResultReply has one call's result."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.result: Result = Result(fields.get("result") or {})
        """result may be the tool's failure."""


class ThreadReply(Reply):
    """ThreadReply names a new thread."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.thread: str = fields.get("thread") or ""
        """thread is a name such as "t1"."""


class LengthReply(Reply):
    """LengthReply has the thread's new length."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.length: int = fields.get("length") or 0
        """length counts its messages."""


class Message(Reply):
    """A Message is an entry of a thread."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.index: int = fields.get("index") or 0
        """index is its place, from 0."""
        self.role: Literal["user", "assistant", "tool"] = fields.get("role", "")
        """role is "user", "assistant" or "tool"."""
        self.bytes: int = fields.get("bytes") or 0
        """bytes is the size of the whole message."""
        self.media_bytes: int = fields.get("media_bytes") or 0
        """media_bytes is the part of that which stands for images and PDFs. A copy with a text has none."""
        self.text: str = fields.get("text") or ""
        """text is what it says."""
        self.tool_calls: list[Call] = [Call(item) for item in fields.get("tool_calls") or ()]
        """tool_calls are those of an assistant message."""
        self.call_id: str = fields.get("call_id") or ""
        """call_id names the call that a tool message answers."""
        self.name: str = fields.get("name") or ""
        """name is the tool of a tool message."""


class ReadReply(Reply):
    """ReadReply has the messages, and the length of the whole thread."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.length: int = fields.get("length") or 0
        """length counts the messages of the whole thread."""
        self.messages: list[Message] = [Message(item) for item in fields.get("messages") or ()]
        """messages are those of the range."""


class Size(Reply):
    """A Size is the host's estimate of a thread's next request."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.tokens: int = fields.get("tokens") or 0
        """tokens is all of it, in tokens."""
        self.bytes: int = fields.get("bytes") or 0
        """bytes is all of it, in bytes."""
        self.fixed_bytes: int = fields.get("fixed_bytes") or 0
        """fixed_bytes is the part that was system prompt and tools in the last request."""
        self.window: int = fields.get("window") or 0
        """window is the model's context window in tokens, if it is known."""


class Validation(Reply):
    """A Validation has the problem, or any extracted value."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.valid: bool = bool(fields.get("valid"))
        """valid is true if the JSON meets the schema."""
        self.problem: str = fields.get("problem") or ""
        """problem is why it does not."""
        self.value: Any = fields.get("value")
        """value is the JSON that was extracted."""

    def __bool__(self) -> bool:
        return self.valid


class ArtifactReply(Reply):
    """ArtifactReply has an artifact://ID that tools can read."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.artifact: str = fields.get("artifact") or ""
        """artifact names the stored text."""


class Page(Reply):
    """A Page is part of an artifact. The next one starts at next, until that is size."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.text: str = fields.get("text") or ""
        """text holds whole characters."""
        self.next: int = fields.get("next") or 0
        """next is where the next page starts."""
        self.size: int = fields.get("size") or 0
        """size counts the bytes of the whole artifact."""


class Instructions(Reply):
    """Instructions are a folder's rules."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.path: str = fields.get("path") or ""
        """path is the file."""
        self.text: str = fields.get("text") or ""
        """text includes its imports, but for the files that the run's context gave."""


class InstructionsReply(Reply):
    """InstructionsReply lists rule files."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.instructions: list[Instructions] = [Instructions(item) for item in fields.get("instructions") or ()]
        """instructions are each folder's AGENTS.md, or else its CLAUDE.md."""


class SpawnReply(Reply):
    """SpawnReply has the child's name, such as "a1"."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.agent: str = fields.get("agent") or ""
        """agent names the child."""


class Outcome(Reply):
    """An Outcome is how a child ended."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.agent: str = fields.get("agent") or ""
        """agent names the child."""
        self.ok: bool = bool(fields.get("ok"))
        """ok is true if it completed."""
        self.text: str = fields.get("text") or ""
        """text is its answer."""
        self.value: Any = fields.get("value")
        """value is its structured answer, if it gave one."""
        self.error: Failure | None = Failure(held) if (held := fields.get("error")) else None
        """error is why it failed, if it did."""
        self.turns: int = fields.get("turns") or 0
        """turns counts the model answers that it used."""
        self.tool_calls: int = fields.get("tool_calls") or 0
        """tool_calls counts the tool calls that it used."""
        self.usage: Usage = Usage(fields.get("usage") or {})
        """usage counts the tokens that it used."""

    def __bool__(self) -> bool:
        return self.ok


class WaitReply(Reply):
    """WaitReply has an outcome for each child, in order."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.results: list[Outcome] = [Outcome(item) for item in fields.get("results") or ()]
        """results are how they ended."""


class ApplyReply(Reply):
    """ApplyReply says what became of the draft's changes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.applied: bool = bool(fields.get("applied"))
        """applied is true if they are in the workspace. Otherwise none is."""
        self.conflicts: list[str] = fields.get("conflicts") or []
        """conflicts are the paths that have changed in the workspace too, in ways that do not merge."""
        self.left_out: list[str] = fields.get("left_out") or []
        """left_out are paths whose changes stay in the draft, such as installed packages."""

    def __bool__(self) -> bool:
        return self.applied


class InputReply(Reply):
    """InputReply is the oldest message that has not been read."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.text: str = fields.get("text") or ""
        """text is empty if nothing was sent."""
        self.timed_out: bool = bool(fields.get("timed_out"))
        """timed_out is true if none came in time."""


class Signal(Reply):
    """A Signal is the oldest unread message of a name, or the reason why there is none."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.name: str = fields.get("name") or ""
        """name is that of the signal that was taken."""
        self.value: Any = fields.get("value")
        """value is the JSON that was sent with it."""
        self.timed_out: bool = bool(fields.get("timed_out"))
        """timed_out is true if none came in time."""
        self.has_input: bool = bool(fields.get("has_input"))
        """has_input is true if input ended the wait instead."""


class Decision(Reply):
    """A Decision is a person's answer to a request for approval."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.approved: bool = bool(fields.get("approved"))
        """approved is true if they agreed."""
        self.reason: str = fields.get("reason") or ""
        """reason is why not, if one was given."""

    def __bool__(self) -> bool:
        return self.approved


class FetchReply(Reply):
    """A FetchReply is an HTTP response, of any status."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.status: int = fields.get("status") or 0
        """status is a code such as 200."""
        self.headers: dict[str, str] = fields.get("headers") or {}
        """headers is an object of strings, with names in lower case."""
        self.body: str = fields.get("body") or ""
        """body is the response's text."""
        self.base64: str = fields.get("base64") or ""
        """base64 has the bytes instead, if they are not text."""
        self.url: str = fields.get("url") or ""
        """url is where redirects led, if any were followed."""


class FileContent(Reply):
    """FileContent is what a file holds, without numbering or cuts."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.text: str = fields.get("text") or ""
        """text holds whole characters."""
        self.base64: str = fields.get("base64") or ""
        """base64 has the bytes instead, if they are not text."""
        self.next: int = fields.get("next") or 0
        """next is where the next part starts. At the end it equals size."""
        self.size: int = fields.get("size") or 0
        """size counts the bytes of the whole file."""


class FileEntry(Reply):
    """A FileEntry is a file in a list."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.path: str = fields.get("path") or ""
        """path is relative to the workspace, with forward slashes."""
        self.size: int = fields.get("size") or 0
        """size counts its bytes."""


class Listing(Reply):
    """A Listing is a page of files."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.files: list[FileEntry] = [FileEntry(item) for item in fields.get("files") or ()]
        """files are sorted by path."""
        self.next: str = fields.get("next") or ""
        """next asks for the next page, as after. It is empty on the last."""

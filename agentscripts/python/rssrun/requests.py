# Code generated from host/internal/wire. DO NOT EDIT.

"""The types of what a loop sends."""

from collections.abc import Mapping, Sequence
from typing import Literal, Required, TypedDict


class ToolDefinitionFields(TypedDict, total=False):
    """A ToolDefinition is something that a model can call."""

    name: Required[str]
    """name is what the model calls it by."""
    description: Required[str]
    """description says what it is for."""
    schema: Required[object]
    """schema is the JSON Schema of its arguments."""


class FailureFields(TypedDict, total=False):
    """A Failure is a refused request, or the failure of a child, a call or the loop."""

    code: str | None
    """code is the kind of failure, such as "not_found"."""
    message: Required[str]
    """message is what went wrong, for people."""


class FinishOptions(TypedDict, total=False):
    """FinishOptions is a run's result, or its failure."""

    text: str | None
    """text is the last answer by default."""
    value: object | None
    """value is the structured answer."""
    error: FailureFields | None
    """error fails the run."""


class ModelSettings(TypedDict, total=False):
    """ModelSettings shape one model call, apart from its tools."""

    system: str | None
    """system is the system prompt, for this request."""
    model: str | None
    """model is another model of the same provider."""
    define: Sequence[ToolDefinitionFields] | None
    """define offers tools that the loop answers itself."""
    tool_choice: Literal["auto", "none", "required"] | None
    """tool_choice is "auto", "none" or "required"."""
    temperature: float | None
    """temperature is the sampling temperature."""
    top_p: float | None
    """top_p is the share of probability to sample from."""
    max_output_tokens: int | None
    """max_output_tokens bounds the answer."""
    reasoning_effort: str | None
    """reasoning_effort is how hard to think, in the provider's words, such as "low"."""
    schema: object | None
    """schema asks the server for JSON of that shape. Validate the answer all the same."""
    retries: int | None
    """retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop."""
    handle: Sequence[str] | None
    """handle names the codes of failures that come back to the loop, rather than suspend the run."""


class ModelOptions(ModelSettings, total=False):
    """ModelOptions are the optional arguments of provider_call."""

    tools: Sequence[str] | None
    """tools names the host's tools to offer. The default is all of them."""


class BatchCallFields(TypedDict, total=False):
    """A BatchCall is a thread, with the options of a provider.call on it."""

    thread: Required[str]
    """thread is the one to work on."""
    system: str | None
    """system is the system prompt, for this request."""
    model: str | None
    """model is another model of the same provider."""
    tools: Sequence[str] | None
    """tools names the host's tools to offer. The default is all of them."""
    define: Sequence[ToolDefinitionFields] | None
    """define offers tools that the loop answers itself."""
    tool_choice: Literal["auto", "none", "required"] | None
    """tool_choice is "auto", "none" or "required"."""
    temperature: float | None
    """temperature is the sampling temperature."""
    top_p: float | None
    """top_p is the share of probability to sample from."""
    max_output_tokens: int | None
    """max_output_tokens bounds the answer."""
    reasoning_effort: str | None
    """reasoning_effort is how hard to think, in the provider's words, such as "low"."""
    schema: object | None
    """schema asks the server for JSON of that shape. Validate the answer all the same."""
    retries: int | None
    """retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop."""
    handle: Sequence[str] | None
    """handle names the codes of failures that come back to the loop, rather than suspend the run."""


class BatchOptions(TypedDict, total=False):
    """BatchOptions has model calls to make side by side."""

    concurrency: int | None
    """concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100."""


class DispatchOptions(TypedDict, total=False):
    """DispatchOptions picks the calls to run."""

    calls: Sequence[str] | None
    """calls are ids. The default is all of the thread's unanswered calls."""
    content: bool | None
    """content asks for the results' text too."""


class AnswerOptions(TypedDict, total=False):
    """AnswerOptions is the loop's own result for a call."""

    content: str | None
    """content is what the model sees. The default is the error's message."""
    error: FailureFields | None
    """error makes the call fail."""


class ToolOptions(TypedDict, total=False):
    """ToolOptions is a call of the loop's own."""

    arguments: object | None
    """arguments must meet its schema."""


class DraftFields(TypedDict, total=False):
    """A Draft is a message as a loop gives it: a role and a text, or the index of a message to copy. A copy with a text has its text replaced."""

    role: Literal["user", "assistant"] | None
    """role is "user" or "assistant"."""
    text: str | None
    """text is what it says."""
    copy: int | None
    """copy is the index of the message to copy."""


class SpliceOptions(TypedDict, total=False):
    """SpliceOptions replaces the messages from start up to end."""

    end: int | None
    """end is the thread's length by default."""


class ReadOptions(TypedDict, total=False):
    """ReadOptions picks the messages from start up to end."""

    start: int | None
    """start is the first index."""
    end: int | None
    """end is the thread's length by default."""
    content: bool | None
    """content is true by default. False leaves out text and arguments."""


class ValidateOptions(TypedDict, total=False):
    """ValidateOptions has a schema, and the value or text to check."""

    value: object | None
    """value is the JSON to check."""
    text: str | None
    """text is text to check, in place of a value."""
    extract: bool | None
    """extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place."""


class ReadArtifactOptions(TypedDict, total=False):
    """ReadArtifactOptions picks a page, in bytes."""

    offset: int | None
    """offset is where the page starts."""
    limit: int | None
    """limit is 64 KiB by default, and at most 1 MiB."""


class InstructionsOptions(TypedDict, total=False):
    """InstructionsOptions names a path, or an unanswered call for its path or cwd."""

    path: str | None
    """path is in the workspace."""
    call: str | None
    """call is a call's id, in place of a path."""
    skip: Sequence[str] | None
    """skip lists files that have been seen already."""


class SpawnOptions(TypedDict, total=False):
    """SpawnOptions describes a child, which has at most its parent's authority."""

    program: str | None
    """program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one."""
    input: object | None
    """input is JSON for its loop."""
    output_schema: object | None
    """output_schema is what its value must meet."""
    model: str | None
    """model is another model of the same provider."""
    tools: Sequence[str] | None
    """tools names some of the parent's. The default is all of them."""
    read_only: bool | None
    """read_only leaves out every tool with an effect."""
    paths: Sequence[str] | None
    """paths confines the child to parts of the workspace, and to the file tools."""
    max_turns: int | None
    """max_turns bounds its turns. The default is 64."""
    max_tool_calls: int | None
    """max_tool_calls bounds its tool calls."""
    max_tokens: int | None
    """max_tokens bounds its tokens."""
    max_cost: float | None
    """max_cost bounds what it costs."""
    parts: int | None
    """parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent."""
    draft: bool | None
    """draft has it work on a private copy of the workspace, whose changes agent.apply brings in."""


class WaitOptions(TypedDict, total=False):
    """WaitOptions names children. The default is all that have not been waited for."""

    agents: Sequence[str] | None
    """agents are the children's names."""


class InputOptions(TypedDict, total=False):
    """InputOptions asks for what a person has sent."""

    wait: bool | None
    """wait is true by default. With nobody there, waiting suspends the run."""
    timeout_ms: int | None
    """timeout_ms bounds the wait, which by default lasts for ever."""


class SignalOptions(TypedDict, total=False):
    """SignalOptions names the signal to wait for."""

    or_names: Sequence[str] | None
    """or_names are other signals that end the wait too. The oldest of any of the names is taken."""
    or_input: bool | None
    """or_input also ends the wait when there is input, which it leaves for input.next."""
    timeout_ms: int | None
    """timeout_ms bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken."""


class ApprovalOptions(TypedDict, total=False):
    """ApprovalOptions is something of the loop's own for a person to approve."""

    payload: object | None
    """payload is any JSON that the person should see."""


class FetchOptions(TypedDict, total=False):
    """FetchOptions is an HTTP request to a host that the user has allowed."""

    method: str | None
    """method is GET by default."""
    headers: Mapping[str, str] | None
    """headers is an object of strings."""
    body: str | None
    """body is text to send."""
    base64: str | None
    """base64 is bytes to send, in place of a body."""
    timeout_ms: int | None
    """timeout_ms bounds the whole exchange."""
    max_bytes: int | None
    """max_bytes bounds the response's body."""
    exact: bool | None
    """exact asks for the response's own bytes, as base64 if its text would differ from them."""
    no_redirects: bool | None
    """no_redirects returns a redirect instead of following it."""


class ReadFileOptions(TypedDict, total=False):
    """ReadFileOptions names a file of the workspace, or a part of one."""

    offset: int | None
    """offset is where to start, in bytes."""
    limit: int | None
    """limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply."""


class ListFilesOptions(TypedDict, total=False):
    """ListFilesOptions picks files of the workspace."""

    path: str | None
    """path is the folder to look in, at any depth. The default is the workspace."""
    glob: str | None
    """glob keeps the files that match it, as in search_files."""
    after: str | None
    """after is the next of the page before."""
    limit: int | None
    """limit bounds the files of one page."""


class EmitOptions(TypedDict, total=False):
    """EmitOptions is an event of the loop's own."""

    value: object | None
    """value is any JSON."""

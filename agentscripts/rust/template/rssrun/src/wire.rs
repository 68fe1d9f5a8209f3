// Code generated from host/internal/wire. DO NOT EDIT.

use crate::{object, request, Json, Result};

/// run_context describes the run.
pub fn run_context() -> Result<Run> {
    request(object! {
        "op": "run.context",
    })
    .map(Run::read)
}

/// run_finish ends the run. It returns only if it is refused, as with hook_failed when a hook of the user's wants more work.
pub fn run_finish(given: &FinishRequest) -> Result<()> {
    request(object! {
        "op": "run.finish",
        "text": given.text,
        "value": given.value,
        "error": given.error,
    })
    .map(drop)
}

/// provider_call sends a thread to the model, and appends the answer.
pub fn provider_call(thread: &str, given: &Options) -> Result<Answer> {
    request(object! {
        "op": "provider.call",
        "thread": thread,
        "system": given.system,
        "model": given.model,
        "tools": given.tools,
        "define": given.define,
        "tool_choice": given.tool_choice,
        "temperature": given.temperature,
        "top_p": given.top_p,
        "max_output_tokens": given.max_output_tokens,
        "reasoning_effort": given.reasoning_effort,
        "schema": given.schema,
        "retries": given.retries,
        "handle": given.handle,
    })
    .map(Answer::read)
}

/// provider_batch makes many model calls side by side, each on a thread of its own.
pub fn provider_batch(given: &BatchRequest) -> Result<BatchReply> {
    request(object! {
        "op": "provider.batch",
        "calls": given.calls,
        "concurrency": given.concurrency,
    })
    .map(BatchReply::read)
}

/// tool_dispatch runs unanswered calls, and appends their results.
pub fn tool_dispatch(thread: &str, given: &DispatchRequest) -> Result<DispatchReply> {
    request(object! {
        "op": "tool.dispatch",
        "thread": thread,
        "calls": given.calls,
        "content": given.content,
    })
    .map(DispatchReply::read)
}

/// tool_answer gives a call the loop's own result.
pub fn tool_answer(thread: &str, given: &AnswerRequest) -> Result<ResultReply> {
    request(object! {
        "op": "tool.answer",
        "thread": thread,
        "id": given.id,
        "content": given.content,
        "error": given.error,
    })
    .map(ResultReply::read)
}

/// tool_call runs a tool for the loop itself, on no thread.
pub fn tool_call(given: &ToolRequest) -> Result<ResultReply> {
    request(object! {
        "op": "tool.call",
        "name": given.name,
        "arguments": given.arguments,
    })
    .map(ResultReply::read)
}

/// thread_new starts a side conversation, which can copy messages of the named thread.
pub fn thread_new(thread: &str, given: &MessagesRequest) -> Result<ThreadReply> {
    request(object! {
        "op": "thread.new",
        "thread": thread,
        "messages": given.messages,
    })
    .map(ThreadReply::read)
}

/// thread_append adds new messages, and no copies.
pub fn thread_append(thread: &str, given: &MessagesRequest) -> Result<LengthReply> {
    request(object! {
        "op": "thread.append",
        "thread": thread,
        "messages": given.messages,
    })
    .map(LengthReply::read)
}

/// thread_splice replaces a range of messages.
pub fn thread_splice(thread: &str, given: &SpliceRequest) -> Result<LengthReply> {
    request(object! {
        "op": "thread.splice",
        "thread": thread,
        "start": given.start,
        "end": given.end,
        "messages": given.messages,
    })
    .map(LengthReply::read)
}

/// thread_read returns a range of messages.
pub fn thread_read(thread: &str, given: &ReadRequest) -> Result<ReadReply> {
    request(object! {
        "op": "thread.read",
        "thread": thread,
        "start": given.start,
        "end": given.end,
        "content": given.content,
    })
    .map(ReadReply::read)
}

/// thread_measure estimates a thread's next request.
pub fn thread_measure(thread: &str) -> Result<Size> {
    request(object! {
        "op": "thread.measure",
        "thread": thread,
    })
    .map(Size::read)
}

/// schema_validate checks JSON against a JSON Schema.
pub fn schema_validate(given: &ValidateRequest) -> Result<Validation> {
    request(object! {
        "op": "schema.validate",
        "schema": given.schema,
        "value": given.value,
        "text": given.text,
        "extract": given.extract,
    })
    .map(Validation::read)
}

/// artifact_put stores text.
pub fn artifact_put(given: &PutArtifactRequest) -> Result<ArtifactReply> {
    request(object! {
        "op": "artifact.put",
        "text": given.text,
    })
    .map(ArtifactReply::read)
}

/// artifact_read returns a page of an artifact.
pub fn artifact_read(given: &ReadArtifactRequest) -> Result<Page> {
    request(object! {
        "op": "artifact.read",
        "artifact": given.artifact,
        "offset": given.offset,
        "limit": given.limit,
    })
    .map(Page::read)
}

/// instructions_find lists the rules of the folders above a path, outermost first.
pub fn instructions_find(given: &InstructionsRequest) -> Result<InstructionsReply> {
    request(object! {
        "op": "instructions.find",
        "path": given.path,
        "call": given.call,
        "skip": given.skip,
    })
    .map(InstructionsReply::read)
}

/// agent_spawn starts a child run.
pub fn agent_spawn(given: &Child) -> Result<SpawnReply> {
    request(object! {
        "op": "agent.spawn",
        "prompt": given.prompt,
        "program": given.program,
        "input": given.input,
        "output_schema": given.output_schema,
        "model": given.model,
        "tools": given.tools,
        "read_only": given.read_only,
        "paths": given.paths,
        "max_turns": given.max_turns,
        "max_tool_calls": given.max_tool_calls,
        "max_tokens": given.max_tokens,
        "max_cost": given.max_cost,
        "parts": given.parts,
        "draft": given.draft,
    })
    .map(SpawnReply::read)
}

/// agent_wait waits for children.
pub fn agent_wait(given: &WaitRequest) -> Result<WaitReply> {
    request(object! {
        "op": "agent.wait",
        "agents": given.agents,
    })
    .map(WaitReply::read)
}

/// agent_apply brings in the changes of a child's draft, whole or not at all.
pub fn agent_apply(given: &ApplyRequest) -> Result<ApplyReply> {
    request(object! {
        "op": "agent.apply",
        "agent": given.agent,
    })
    .map(ApplyReply::read)
}

/// input_next takes what a person has sent.
pub fn input_next(given: &InputRequest) -> Result<InputReply> {
    request(object! {
        "op": "input.next",
        "wait": given.wait,
        "timeout_ms": given.timeout_ms,
    })
    .map(InputReply::read)
}

/// timer_sleep waits for a time. A long wait suspends the run.
pub fn timer_sleep(given: &SleepRequest) -> Result<()> {
    request(object! {
        "op": "timer.sleep",
        "ms": given.ms,
    })
    .map(drop)
}

/// signal_wait takes the oldest unread signal of a name, and waits if there is none.
pub fn signal_wait(given: &SignalRequest) -> Result<Signal> {
    request(object! {
        "op": "signal.wait",
        "name": given.name,
        "or_names": given.or_names,
        "or_input": given.or_input,
        "timeout_ms": given.timeout_ms,
    })
    .map(Signal::read)
}

/// approval_ask asks a person to approve something of the loop's own.
pub fn approval_ask(given: &ApprovalRequest) -> Result<Decision> {
    request(object! {
        "op": "approval.ask",
        "title": given.title,
        "payload": given.payload,
    })
    .map(Decision::read)
}

/// http_fetch makes an HTTP request to a host that the user has allowed.
pub fn http_fetch(given: &FetchRequest) -> Result<FetchReply> {
    request(object! {
        "op": "http.fetch",
        "url": given.url,
        "method": given.method,
        "headers": given.headers,
        "body": given.body,
        "base64": given.base64,
        "timeout_ms": given.timeout_ms,
        "max_bytes": given.max_bytes,
        "exact": given.exact,
        "no_redirects": given.no_redirects,
    })
    .map(FetchReply::read)
}

/// file_read returns a file's exact content.
pub fn file_read(given: &ReadFileRequest) -> Result<FileContent> {
    request(object! {
        "op": "file.read",
        "path": given.path,
        "offset": given.offset,
        "limit": given.limit,
    })
    .map(FileContent::read)
}

/// file_list lists files.
pub fn file_list(given: &ListFilesRequest) -> Result<Listing> {
    request(object! {
        "op": "file.list",
        "path": given.path,
        "glob": given.glob,
        "after": given.after,
        "limit": given.limit,
    })
    .map(Listing::read)
}

/// event_emit adds an event of the loop's own to the journal.
pub fn event_emit(given: &EmitRequest) -> Result<()> {
    request(object! {
        "op": "event.emit",
        "name": given.name,
        "value": given.value,
    })
    .map(drop)
}

/// A Skill is a folder with a SKILL.md, which a model reads when it needs it.
#[derive(Clone, Debug)]
pub struct Skill {
    /// name is what it is called.
    pub name: String,
    /// description says when to use it.
    pub description: String,
    /// path is where it is.
    pub path: String,
}

impl Skill {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            name: json.get("name").text(),
            description: json.get("description").text(),
            path: json.get("path").text(),
        }
    }
}

/// Environment is what a run found at its start.
#[derive(Clone, Debug)]
pub struct Environment {
    /// date is the host's local date, as in 2026-01-31.
    pub date: String,
    /// mode is "read-only", "workspace" or "ask".
    pub mode: String,
    /// shell is "bash" or "sh". It is empty, like the next three, if the run has no commands.
    pub shell: String,
    /// sandbox is "on", "off", or "unavailable", which means that commands are refused.
    pub sandbox: String,
    /// network is what commands reach: "host", a private "loopback", or "none".
    pub network: String,
    /// allowed_paths are those that the user has opened to the sandbox.
    pub allowed_paths: Vec<String>,
    /// allowed_hosts are those that commands also reach, by HTTP or HTTPS through a proxy. "packages" is the user's package registries.
    pub allowed_hosts: Vec<String>,
    /// git_status is "clean", "changed", "unknown", or "none" without a repository.
    pub git_status: String,
    /// git_branch is the branch that is checked out or being rebased. It is untrusted text.
    pub git_branch: String,
    /// git_commit is the start of HEAD's id, if it is detached.
    pub git_commit: String,
    /// git_operation is an unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
    pub git_operation: String,
}

impl Environment {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            date: json.get("date").text(),
            mode: json.get("mode").text(),
            shell: json.get("shell").text(),
            sandbox: json.get("sandbox").text(),
            network: json.get("network").text(),
            allowed_paths: json.get("allowed_paths").each(|item| item.text()),
            allowed_hosts: json.get("allowed_hosts").each(|item| item.text()),
            git_status: json.get("git_status").text(),
            git_branch: json.get("git_branch").text(),
            git_commit: json.get("git_commit").text(),
            git_operation: json.get("git_operation").text(),
        }
    }
}

/// A Tool is something that a model can call.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    /// name is what the model calls it by.
    pub name: String,
    /// description says what it is for.
    pub description: String,
    /// schema is the JSON Schema of its arguments.
    pub schema: Json,
    /// read_only is true if one of the host's tools has no effect.
    pub read_only: bool,
}

impl Tool {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            name: json.get("name").text(),
            description: json.get("description").text(),
            schema: json.get("schema"),
            read_only: json.get("read_only").is_true(),
        }
    }
}

impl From<Tool> for Json {
    fn from(given: Tool) -> Json {
        object! {
            "name": given.name,
            "description": given.description,
            "schema": given.schema,
        }
    }
}

/// Limits bound a run. Zero is no limit, or none that is known.
#[derive(Clone, Debug, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    /// max_turns bounds the model's answers.
    pub max_turns: Option<usize>,
    /// max_tool_calls bounds the tool calls.
    pub max_tool_calls: Option<usize>,
    /// max_tokens bounds the tokens of the whole run.
    pub max_tokens: Option<usize>,
    /// max_tool_output_bytes bounds what the model sees of one result.
    pub max_tool_output_bytes: Option<usize>,
    /// context_window bounds the tokens of one request.
    pub context_window: Option<usize>,
}

impl Limits {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            max_turns: json.get("max_turns").positive(),
            max_tool_calls: json.get("max_tool_calls").positive(),
            max_tokens: json.get("max_tokens").positive(),
            max_tool_output_bytes: json.get("max_tool_output_bytes").positive(),
            context_window: json.get("context_window").positive(),
        }
    }
}

/// Run is what a run was given.
#[derive(Clone, Debug)]
pub struct Run {
    /// prompt is what the user asked. It is already on the main thread.
    pub prompt: String,
    /// input is the JSON given with the task, or null.
    pub input: Json,
    /// output_schema is what the run's value must meet, or null.
    pub output_schema: Option<Json>,
    /// instructions are the user's rules and the repository's, down to the workspace, with their imports.
    pub instructions: String,
    /// skills are the workspace's skills.
    pub skills: Vec<Skill>,
    /// can_spawn is false where agents may nest no deeper.
    pub can_spawn: bool,
    /// workspace is a path. It is empty if the run has none, and so no file or command tools.
    pub workspace: String,
    /// platform is the host's operating system.
    pub platform: String,
    /// environment is what the run found at its start.
    pub environment: Environment,
    /// model answers by default.
    pub model: String,
    /// tools are the host's tools.
    pub tools: Vec<Tool>,
    /// limits are what the host enforces.
    pub limits: Limits,
}

impl Run {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            prompt: json.get("prompt").text(),
            input: json.get("input"),
            output_schema: json.get("output_schema").present(),
            instructions: json.get("instructions").text(),
            skills: json.get("skills").each(Skill::read),
            can_spawn: json.get("can_spawn").is_true(),
            workspace: json.get("workspace").text(),
            platform: json.get("platform").text(),
            environment: Environment::read(json.get("environment")),
            model: json.get("model").text(),
            tools: json.get("tools").each(Tool::read),
            limits: Limits::read(json.get("limits")),
        }
    }
}

/// An Error is a refused request, or the failure of a child, a call or the loop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Error {
    /// code is the kind of failure, such as "not_found".
    pub code: String,
    /// message is what went wrong, for people.
    pub message: String,
    /// retryable is true if the same request may work later.
    pub retryable: bool,
    /// window is the model's context window, when an overflow gave it away.
    pub window: Option<usize>,
}

impl Error {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            code: json.get("code").text(),
            message: json.get("message").text(),
            retryable: json.get("retryable").is_true(),
            window: json.get("window").positive(),
        }
    }
}

impl From<Error> for Json {
    fn from(given: Error) -> Json {
        object! {
            "code": given.code,
            "message": given.message,
        }
    }
}

/// FinishRequest is a run's result, or its failure.
#[derive(Clone, Debug, Default)]
pub struct FinishRequest<'a> {
    /// text is the last answer by default.
    pub text: Option<&'a str>,
    /// value is the structured answer.
    pub value: Option<&'a Json>,
    /// error fails the run.
    pub error: Option<&'a Error>,
}

/// Options shapes one model call.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    /// system is the system prompt, for this request.
    pub system: Option<&'a str>,
    /// model is another model of the same provider.
    pub model: Option<&'a str>,
    /// tools names the host's tools to offer. The default is all of them.
    pub tools: Option<&'a [&'a str]>,
    /// define offers tools that the loop answers itself.
    pub define: &'a [Tool],
    /// tool_choice is "auto", "none" or "required".
    pub tool_choice: Option<crate::ToolChoice>,
    /// temperature is the sampling temperature.
    pub temperature: Option<f64>,
    /// top_p is the share of probability to sample from.
    pub top_p: Option<f64>,
    /// max_output_tokens bounds the answer.
    pub max_output_tokens: Option<usize>,
    /// reasoning_effort is how hard to think, in the provider's words, such as "low".
    pub reasoning_effort: Option<&'a str>,
    /// schema asks the server for JSON of that shape. Validate the answer all the same.
    pub schema: Option<&'a Json>,
    /// retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
    pub retries: Option<usize>,
    /// handle names the codes of failures that come back to the loop, rather than suspend the run.
    pub handle: Option<&'a [&'a str]>,
}

/// A Call is a model's request to use a tool.
#[derive(Clone, Debug)]
pub struct Call {
    /// id is unique in the run.
    pub id: String,
    /// name is the tool's.
    pub name: String,
    /// arguments is set in an answer only for the loop's own tools, if they meet the tool's schema. Otherwise a dispatch tells the model why.
    pub arguments: Option<Json>,
    /// has_path is set in an answer if the call names a path or cwd.
    pub has_path: bool,
}

impl Call {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            id: json.get("id").text(),
            name: json.get("name").text(),
            arguments: json.get("arguments").present(),
            has_path: json.get("has_path").is_true(),
        }
    }
}

/// Usage counts the tokens of a model call, or of a child.
#[derive(Clone, Debug, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// input_tokens were sent.
    pub input_tokens: u64,
    /// output_tokens were received.
    pub output_tokens: u64,
}

impl Usage {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            input_tokens: json.get("input_tokens").number() as u64,
            output_tokens: json.get("output_tokens").number() as u64,
        }
    }
}

/// An Answer is what the model said. It is already on the thread.
#[derive(Clone, Debug)]
pub struct Answer {
    /// text is the model's words.
    pub text: String,
    /// stop_reason is "end", "tool_calls", "length", "refusal" or "text_call".
    pub stop_reason: crate::StopReason,
    /// calls are the tools that it wants run.
    pub calls: Vec<Call>,
    /// usage counts the tokens of this call.
    pub usage: Usage,
}

impl Answer {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            text: json.get("text").text(),
            stop_reason: crate::StopReason::read(json.get("stop_reason")),
            calls: json.get("tool_calls").each(Call::read),
            usage: Usage::read(json.get("usage")),
        }
    }
}

/// A BatchCall is a thread, with the options of a provider.call on it.
#[derive(Clone, Debug, Default)]
pub struct BatchCall<'a> {
    /// thread is the one to work on.
    pub thread: &'a str,
    /// system is the system prompt, for this request.
    pub system: Option<&'a str>,
    /// model is another model of the same provider.
    pub model: Option<&'a str>,
    /// tools names the host's tools to offer. The default is all of them.
    pub tools: Option<&'a [&'a str]>,
    /// define offers tools that the loop answers itself.
    pub define: &'a [Tool],
    /// tool_choice is "auto", "none" or "required".
    pub tool_choice: Option<crate::ToolChoice>,
    /// temperature is the sampling temperature.
    pub temperature: Option<f64>,
    /// top_p is the share of probability to sample from.
    pub top_p: Option<f64>,
    /// max_output_tokens bounds the answer.
    pub max_output_tokens: Option<usize>,
    /// reasoning_effort is how hard to think, in the provider's words, such as "low".
    pub reasoning_effort: Option<&'a str>,
    /// schema asks the server for JSON of that shape. Validate the answer all the same.
    pub schema: Option<&'a Json>,
    /// retries caps the host's retries, of which there are at most 5. With 0, every failure comes back to the loop.
    pub retries: Option<usize>,
    /// handle names the codes of failures that come back to the loop, rather than suspend the run.
    pub handle: Option<&'a [&'a str]>,
}

impl From<BatchCall<'_>> for Json {
    fn from(given: BatchCall) -> Json {
        object! {
            "thread": given.thread,
            "system": given.system,
            "model": given.model,
            "tools": given.tools,
            "define": given.define,
            "tool_choice": given.tool_choice,
            "temperature": given.temperature,
            "top_p": given.top_p,
            "max_output_tokens": given.max_output_tokens,
            "reasoning_effort": given.reasoning_effort,
            "schema": given.schema,
            "retries": given.retries,
            "handle": given.handle,
        }
    }
}

/// BatchRequest has model calls to make side by side.
#[derive(Clone, Debug, Default)]
pub struct BatchRequest<'a> {
    /// calls each need a thread of their own.
    pub calls: &'a [BatchCall<'a>],
    /// concurrency bounds how many are under way at once. The default is 8, and more than 100 counts as 100.
    pub concurrency: Option<usize>,
}

/// A BatchResult is the reply of one provider.call: an answer, or an error.
#[derive(Clone, Debug)]
pub struct BatchResult {
    /// text is the model's words.
    pub text: String,
    /// stop_reason is "end", "tool_calls", "length", "refusal" or "text_call".
    pub stop_reason: crate::StopReason,
    /// calls are the tools that it wants run.
    pub calls: Vec<Call>,
    /// usage counts the tokens of this call.
    pub usage: Usage,
    /// error is why it did not.
    pub error: Option<Error>,
}

impl BatchResult {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            text: json.get("text").text(),
            stop_reason: crate::StopReason::read(json.get("stop_reason")),
            calls: json.get("tool_calls").each(Call::read),
            usage: Usage::read(json.get("usage")),
            error: json.get("error").present().map(Error::read),
        }
    }
}

/// BatchReply has a result for each call, in order.
#[derive(Clone, Debug)]
pub struct BatchReply {
    /// results may each be a failure, which leaves the others as they are.
    pub results: Vec<BatchResult>,
}

impl BatchReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            results: json.get("results").each(BatchResult::read),
        }
    }
}

/// DispatchRequest picks the calls to run.
#[derive(Clone, Debug, Default)]
pub struct DispatchRequest<'a> {
    /// calls are ids. The default is all of the thread's unanswered calls.
    pub calls: Option<&'a [&'a str]>,
    /// content asks for the results' text too.
    pub content: Option<bool>,
}

/// A ToolResult is what a call came to.
#[derive(Clone, Debug)]
pub struct ToolResult {
    /// id is the call's.
    pub id: String,
    /// name is the tool's.
    pub name: String,
    /// call_digest is equal for the same tool and arguments.
    pub call_digest: String,
    /// result_digest is equal for the same content.
    pub result_digest: String,
    /// content is what the model sees. A dispatch leaves it out unless asked.
    pub content: String,
    /// data holds small facts for loops, such as an exit code.
    pub data: Json,
    /// error is why it failed, if it did.
    pub error: Option<Error>,
    /// truncated is true if the content was cut short.
    pub truncated: bool,
    /// artifacts hold the whole output.
    pub artifacts: Vec<String>,
}

impl ToolResult {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            id: json.get("id").text(),
            name: json.get("name").text(),
            call_digest: json.get("call_digest").text(),
            result_digest: json.get("result_digest").text(),
            content: json.get("content").text(),
            data: json.get("data"),
            error: json.get("error").present().map(Error::read),
            truncated: json.get("truncated").is_true(),
            artifacts: json.get("artifacts").each(|item| item.text()),
        }
    }
}

/// DispatchReply has a result for each call, in order.
#[derive(Clone, Debug)]
pub struct DispatchReply {
    /// results are already on the thread.
    pub results: Vec<ToolResult>,
}

impl DispatchReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            results: json.get("results").each(ToolResult::read),
        }
    }
}

/// AnswerRequest is the loop's own result for a call.
#[derive(Clone, Debug, Default)]
pub struct AnswerRequest<'a> {
    /// id is the call's.
    pub id: &'a str,
    /// content is what the model sees. The default is the error's message.
    pub content: Option<&'a str>,
    /// error makes the call fail.
    pub error: Option<&'a Error>,
}

/// ResultReply has one call's result.
#[derive(Clone, Debug)]
pub struct ResultReply {
    /// result may be the tool's failure.
    pub result: ToolResult,
}

impl ResultReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            result: ToolResult::read(json.get("result")),
        }
    }
}

/// ToolRequest is a call of the loop's own.
#[derive(Clone, Debug, Default)]
pub struct ToolRequest<'a> {
    /// name is the tool's.
    pub name: &'a str,
    /// arguments must meet its schema.
    pub arguments: Option<&'a Json>,
}

/// MessagesRequest has messages to put on a thread.
#[derive(Clone, Debug, Default)]
pub struct MessagesRequest<'a> {
    /// messages are added in order.
    pub messages: &'a [crate::Draft<'a>],
}

/// ThreadReply names a new thread.
#[derive(Clone, Debug)]
pub struct ThreadReply {
    /// thread is a name such as "t1".
    pub thread: String,
}

impl ThreadReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            thread: json.get("thread").text(),
        }
    }
}

/// LengthReply has the thread's new length.
#[derive(Clone, Debug, Copy, Default, PartialEq, Eq)]
pub struct LengthReply {
    /// length counts its messages.
    pub length: usize,
}

impl LengthReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            length: json.get("length").count(),
        }
    }
}

/// SpliceRequest replaces the messages from start up to end.
#[derive(Clone, Debug, Default)]
pub struct SpliceRequest<'a> {
    /// start is the first index.
    pub start: usize,
    /// end is the thread's length by default.
    pub end: Option<usize>,
    /// messages take the range's place. Every call must keep its result.
    pub messages: &'a [crate::Draft<'a>],
}

/// ReadRequest picks the messages from start up to end.
#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    /// start is the first index.
    pub start: Option<usize>,
    /// end is the thread's length by default.
    pub end: Option<usize>,
    /// content is true by default. False leaves out text and arguments.
    pub content: Option<bool>,
}

/// A Message is an entry of a thread.
#[derive(Clone, Debug)]
pub struct Message {
    /// index is its place, from 0.
    pub index: usize,
    /// role is "user", "assistant" or "tool".
    pub role: crate::Role,
    /// bytes is the size of the whole message.
    pub bytes: usize,
    /// media_bytes is the part of that which stands for images and PDFs. A copy with a text has none.
    pub media_bytes: usize,
    /// text is what it says.
    pub text: String,
    /// calls are those of an assistant message.
    pub calls: Vec<Call>,
    /// call_id names the call that a tool message answers.
    pub call_id: String,
    /// name is the tool of a tool message.
    pub name: String,
}

impl Message {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            index: json.get("index").count(),
            role: crate::Role::read(json.get("role")),
            bytes: json.get("bytes").count(),
            media_bytes: json.get("media_bytes").count(),
            text: json.get("text").text(),
            calls: json.get("tool_calls").each(Call::read),
            call_id: json.get("call_id").text(),
            name: json.get("name").text(),
        }
    }
}

/// ReadReply has the messages, and the length of the whole thread.
#[derive(Clone, Debug)]
pub struct ReadReply {
    /// length counts the messages of the whole thread.
    pub length: usize,
    /// messages are those of the range.
    pub messages: Vec<Message>,
}

impl ReadReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            length: json.get("length").count(),
            messages: json.get("messages").each(Message::read),
        }
    }
}

/// A Size is the host's estimate of a thread's next request.
#[derive(Clone, Debug, Copy, Default, PartialEq, Eq)]
pub struct Size {
    /// tokens is all of it, in tokens.
    pub tokens: usize,
    /// bytes is all of it, in bytes.
    pub bytes: usize,
    /// fixed_bytes is the part that was system prompt and tools in the last request.
    pub fixed_bytes: usize,
    /// window is the model's context window in tokens, if it is known.
    pub window: Option<usize>,
}

impl Size {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            tokens: json.get("tokens").count(),
            bytes: json.get("bytes").count(),
            fixed_bytes: json.get("fixed_bytes").count(),
            window: json.get("window").positive(),
        }
    }
}

/// ValidateRequest has a schema, and the value or text to check.
#[derive(Clone, Debug, Default)]
pub struct ValidateRequest<'a> {
    /// schema is a JSON Schema.
    pub schema: Option<&'a Json>,
    /// value is the JSON to check.
    pub value: Option<&'a Json>,
    /// text is text to check, in place of a value.
    pub text: Option<&'a str>,
    /// extract takes the final JSON value of a text, in a fence or amid prose, and never an earlier one in its place.
    pub extract: Option<bool>,
}

/// A Validation has the problem, or any extracted value.
#[derive(Clone, Debug)]
pub struct Validation {
    /// valid is true if the JSON meets the schema.
    pub valid: bool,
    /// problem is why it does not.
    pub problem: String,
    /// value is the JSON that was extracted.
    pub value: Json,
}

impl Validation {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            valid: json.get("valid").is_true(),
            problem: json.get("problem").text(),
            value: json.get("value"),
        }
    }
}

/// PutArtifactRequest has the text to store.
#[derive(Clone, Debug, Default)]
pub struct PutArtifactRequest<'a> {
    /// text is the artifact's content.
    pub text: &'a str,
}

/// ArtifactReply has an artifact://ID that tools can read.
#[derive(Clone, Debug)]
pub struct ArtifactReply {
    /// artifact names the stored text.
    pub artifact: String,
}

impl ArtifactReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            artifact: json.get("artifact").text(),
        }
    }
}

/// ReadArtifactRequest picks a page, in bytes.
#[derive(Clone, Debug, Default)]
pub struct ReadArtifactRequest<'a> {
    /// artifact is an artifact://ID.
    pub artifact: &'a str,
    /// offset is where the page starts.
    pub offset: Option<usize>,
    /// limit is 64 KiB by default, and at most 1 MiB.
    pub limit: Option<usize>,
}

/// A Page is part of an artifact. The next one starts at next, until that is size.
#[derive(Clone, Debug)]
pub struct Page {
    /// text holds whole characters.
    pub text: String,
    /// next is where the next page starts.
    pub next: usize,
    /// size counts the bytes of the whole artifact.
    pub size: usize,
}

impl Page {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            text: json.get("text").text(),
            next: json.get("next").count(),
            size: json.get("size").count(),
        }
    }
}

/// InstructionsRequest names a path, or an unanswered call for its path or cwd.
#[derive(Clone, Debug, Default)]
pub struct InstructionsRequest<'a> {
    /// path is in the workspace.
    pub path: Option<&'a str>,
    /// call is a call's id, in place of a path.
    pub call: Option<&'a str>,
    /// skip lists files that have been seen already.
    pub skip: Option<&'a [&'a str]>,
}

/// Instructions are a folder's rules.
#[derive(Clone, Debug)]
pub struct Instructions {
    /// path is the file.
    pub path: String,
    /// text includes its imports, but for the files that the run's context gave.
    pub text: String,
}

impl Instructions {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            path: json.get("path").text(),
            text: json.get("text").text(),
        }
    }
}

/// InstructionsReply lists rule files.
#[derive(Clone, Debug)]
pub struct InstructionsReply {
    /// instructions are each folder's AGENTS.md, or else its CLAUDE.md.
    pub instructions: Vec<Instructions>,
}

impl InstructionsReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            instructions: json.get("instructions").each(Instructions::read),
        }
    }
}

/// Child describes a child, which has at most its parent's authority.
#[derive(Clone, Debug, Default)]
pub struct Child<'a> {
    /// prompt is the child's job.
    pub prompt: &'a str,
    /// program is "builtin:task" (the default), another built-in, "self", or a name that the user gave one.
    pub program: Option<&'a str>,
    /// input is JSON for its loop.
    pub input: Option<&'a Json>,
    /// output_schema is what its value must meet.
    pub output_schema: Option<&'a Json>,
    /// model is another model of the same provider.
    pub model: Option<&'a str>,
    /// tools names some of the parent's. The default is all of them.
    pub tools: Option<&'a [&'a str]>,
    /// read_only leaves out every tool with an effect.
    pub read_only: bool,
    /// paths confines the child to parts of the workspace, and to the file tools.
    pub paths: &'a [&'a str],
    /// max_turns bounds its turns. The default is 64.
    pub max_turns: Option<usize>,
    /// max_tool_calls bounds its tool calls.
    pub max_tool_calls: Option<usize>,
    /// max_tokens bounds its tokens.
    pub max_tokens: Option<u64>,
    /// max_cost bounds what it costs.
    pub max_cost: Option<f64>,
    /// parts sets one of so many equal parts of what is left of the budgets aside for it. By default it shares them with its parent.
    pub parts: Option<usize>,
    /// draft has it work on a private copy of the workspace, whose changes agent.apply brings in.
    pub draft: Option<bool>,
}

/// SpawnReply has the child's name, such as "a1".
#[derive(Clone, Debug)]
pub struct SpawnReply {
    /// agent names the child.
    pub agent: String,
}

impl SpawnReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            agent: json.get("agent").text(),
        }
    }
}

/// WaitRequest names children. The default is all that have not been waited for.
#[derive(Clone, Debug, Default)]
pub struct WaitRequest<'a> {
    /// agents are the children's names.
    pub agents: Option<&'a [&'a str]>,
}

/// An Outcome is how a child ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// agent names the child.
    pub agent: String,
    /// text is its answer.
    pub text: String,
    /// value is its structured answer, if it gave one.
    pub value: Option<Json>,
    /// error is why it failed, if it did.
    pub error: Option<Error>,
    /// turns counts the model answers that it used.
    pub turns: usize,
    /// tool_calls counts the tool calls that it used.
    pub tool_calls: usize,
    /// usage counts the tokens that it used.
    pub usage: Usage,
}

impl Outcome {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            agent: json.get("agent").text(),
            text: json.get("text").text(),
            value: json.get("value").present(),
            error: json.get("error").present().map(Error::read),
            turns: json.get("turns").count(),
            tool_calls: json.get("tool_calls").count(),
            usage: Usage::read(json.get("usage")),
        }
    }
}

/// WaitReply has an outcome for each child, in order.
#[derive(Clone, Debug)]
pub struct WaitReply {
    /// results are how they ended.
    pub results: Vec<Outcome>,
}

impl WaitReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            results: json.get("results").each(Outcome::read),
        }
    }
}

/// ApplyRequest names a child that had a draft, and has been waited for.
#[derive(Clone, Debug, Default)]
pub struct ApplyRequest<'a> {
    /// agent names the child.
    pub agent: &'a str,
}

/// ApplyReply says what became of the draft's changes.
#[derive(Clone, Debug)]
pub struct ApplyReply {
    /// applied is true if they are in the workspace. Otherwise none is.
    pub applied: bool,
    /// conflicts are the paths that have changed in the workspace too, in ways that do not merge.
    pub conflicts: Vec<String>,
    /// left_out are paths whose changes stay in the draft, such as installed packages.
    pub left_out: Vec<String>,
}

impl ApplyReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            applied: json.get("applied").is_true(),
            conflicts: json.get("conflicts").each(|item| item.text()),
            left_out: json.get("left_out").each(|item| item.text()),
        }
    }
}

/// InputRequest asks for what a person has sent.
#[derive(Clone, Debug, Default)]
pub struct InputRequest {
    /// wait is true by default. With nobody there, waiting suspends the run.
    pub wait: Option<bool>,
    /// timeout_ms bounds the wait, which by default lasts for ever.
    pub timeout_ms: Option<u64>,
}

/// InputReply is the oldest message that has not been read.
#[derive(Clone, Debug)]
pub struct InputReply {
    /// text is empty if nothing was sent.
    pub text: String,
    /// timed_out is true if none came in time.
    pub timed_out: bool,
}

impl InputReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            text: json.get("text").text(),
            timed_out: json.get("timed_out").is_true(),
        }
    }
}

/// SleepRequest says how long to wait.
#[derive(Clone, Debug, Default)]
pub struct SleepRequest {
    /// ms is the time in milliseconds. What passes while the run is stopped counts.
    pub ms: u64,
}

/// SignalRequest names the signal to wait for.
#[derive(Clone, Debug, Default)]
pub struct SignalRequest<'a> {
    /// name is the signal's.
    pub name: &'a str,
    /// or_names are other signals that end the wait too. The oldest of any of the names is taken.
    pub or_names: Option<&'a [&'a str]>,
    /// or_input also ends the wait when there is input, which it leaves for input.next.
    pub or_input: Option<bool>,
    /// timeout_ms bounds the wait, which by default lasts for ever. With 0, only a signal that is already there is taken.
    pub timeout_ms: Option<u64>,
}

/// A Signal is the oldest unread message of a name, or the reason why there is none.
#[derive(Clone, Debug)]
pub struct Signal {
    /// name is that of the signal that was taken.
    pub name: String,
    /// value is the JSON that was sent with it.
    pub value: Json,
    /// timed_out is true if none came in time.
    pub timed_out: bool,
    /// has_input is true if input ended the wait instead.
    pub has_input: bool,
}

impl Signal {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            name: json.get("name").text(),
            value: json.get("value"),
            timed_out: json.get("timed_out").is_true(),
            has_input: json.get("has_input").is_true(),
        }
    }
}

/// ApprovalRequest is something of the loop's own for a person to approve.
#[derive(Clone, Debug, Default)]
pub struct ApprovalRequest<'a> {
    /// title says in a line what would be done.
    pub title: &'a str,
    /// payload is any JSON that the person should see.
    pub payload: Option<&'a Json>,
}

/// A Decision is a person's answer to a request for approval.
#[derive(Clone, Debug)]
pub struct Decision {
    /// approved is true if they agreed.
    pub approved: bool,
    /// reason is why not, if one was given.
    pub reason: String,
}

impl Decision {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            approved: json.get("approved").is_true(),
            reason: json.get("reason").text(),
        }
    }
}

/// FetchRequest is an HTTP request to a host that the user has allowed.
#[derive(Clone, Debug, Default)]
pub struct FetchRequest<'a> {
    /// url starts with http:// or https://.
    pub url: &'a str,
    /// method is GET by default.
    pub method: Option<&'a str>,
    /// headers is an object of strings.
    pub headers: Option<&'a Json>,
    /// body is text to send.
    pub body: Option<&'a str>,
    /// base64 is bytes to send, in place of a body.
    pub base64: Option<&'a str>,
    /// timeout_ms bounds the whole exchange.
    pub timeout_ms: Option<u64>,
    /// max_bytes bounds the response's body.
    pub max_bytes: Option<usize>,
    /// exact asks for the response's own bytes, as base64 if its text would differ from them.
    pub exact: Option<bool>,
    /// no_redirects returns a redirect instead of following it.
    pub no_redirects: Option<bool>,
}

/// A FetchReply is an HTTP response, of any status.
#[derive(Clone, Debug)]
pub struct FetchReply {
    /// status is a code such as 200.
    pub status: usize,
    /// headers is an object of strings, with names in lower case.
    pub headers: Json,
    /// body is the response's text.
    pub body: String,
    /// base64 has the bytes instead, if they are not text.
    pub base64: String,
    /// url is where redirects led, if any were followed.
    pub url: String,
}

impl FetchReply {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            status: json.get("status").count(),
            headers: json.get("headers"),
            body: json.get("body").text(),
            base64: json.get("base64").text(),
            url: json.get("url").text(),
        }
    }
}

/// ReadFileRequest names a file of the workspace, or a part of one.
#[derive(Clone, Debug, Default)]
pub struct ReadFileRequest<'a> {
    /// path is the file.
    pub path: &'a str,
    /// offset is where to start, in bytes.
    pub offset: Option<usize>,
    /// limit bounds the bytes to read. By default the rest is read, or refused with too_large if it does not fit in a reply.
    pub limit: Option<usize>,
}

/// FileContent is what a file holds, without numbering or cuts.
#[derive(Clone, Debug)]
pub struct FileContent {
    /// text holds whole characters.
    pub text: String,
    /// base64 has the bytes instead, if they are not text.
    pub base64: String,
    /// next is where the next part starts. At the end it equals size.
    pub next: usize,
    /// size counts the bytes of the whole file.
    pub size: usize,
}

impl FileContent {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            text: json.get("text").text(),
            base64: json.get("base64").text(),
            next: json.get("next").count(),
            size: json.get("size").count(),
        }
    }
}

/// ListFilesRequest picks files of the workspace.
#[derive(Clone, Debug, Default)]
pub struct ListFilesRequest<'a> {
    /// path is the folder to look in, at any depth. The default is the workspace.
    pub path: Option<&'a str>,
    /// glob keeps the files that match it, as in search_files.
    pub glob: Option<&'a str>,
    /// after is the next of the page before.
    pub after: Option<&'a str>,
    /// limit bounds the files of one page.
    pub limit: Option<usize>,
}

/// A FileEntry is a file in a list.
#[derive(Clone, Debug)]
pub struct FileEntry {
    /// path is relative to the workspace, with forward slashes.
    pub path: String,
    /// size counts its bytes.
    pub size: usize,
}

impl FileEntry {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            path: json.get("path").text(),
            size: json.get("size").count(),
        }
    }
}

/// A Listing is a page of files.
#[derive(Clone, Debug)]
pub struct Listing {
    /// files are sorted by path.
    pub files: Vec<FileEntry>,
    /// next asks for the next page, as after. It is empty on the last.
    pub next: String,
}

impl Listing {
    pub(crate) fn read(json: Json) -> Self {
        Self {
            files: json.get("files").each(FileEntry::read),
            next: json.get("next").text(),
        }
    }
}

/// EmitRequest is an event of the loop's own.
#[derive(Clone, Debug, Default)]
pub struct EmitRequest<'a> {
    /// name says what kind of event it is.
    pub name: &'a str,
    /// value is any JSON.
    pub value: Option<&'a Json>,
}

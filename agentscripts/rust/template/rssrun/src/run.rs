use crate::{object, request, Call, Error, Json, Result, Tool};

/// The job that the loop was started for.
#[derive(Clone, Debug)]
pub struct Run {
    /// What the user asked. It is already on [`Thread::MAIN`](crate::Thread::MAIN).
    pub prompt: String,
    /// The JSON given with `--input`, or null.
    pub input: Json,
    /// What the run's value must meet.
    pub output_schema: Option<Json>,
    /// The user's rules and the repository's, down to the workspace, with their imports.
    pub instructions: String,
    /// The workspace's path.
    pub workspace: String,
    /// The host's operating system.
    pub platform: String,
    /// What the run found at its start.
    pub environment: Environment,
    /// The model that answers by default.
    pub model: String,
    /// The host's tools.
    pub tools: Vec<Tool>,
    /// The workspace's skills.
    pub skills: Vec<Skill>,
    /// False where agents may nest no deeper.
    pub can_spawn: bool,
    /// What the host enforces.
    pub limits: Limits,
}

/// What the run found at its start. It never changes.
#[derive(Clone, Debug)]
pub struct Environment {
    /// The local date, as in 2026-01-31.
    pub date: String,
    /// "read-only", "workspace" or "ask".
    pub mode: String,
    /// "bash" or "sh". Empty, like the next three, if the run has no commands.
    pub shell: String,
    /// "on", "off", or "unavailable", which means that commands are refused.
    pub sandbox: String,
    /// What commands reach: "host", "loopback" or "none".
    pub network: String,
    /// The paths that the user has opened to the sandbox.
    pub allowed_paths: Vec<String>,
    /// "clean", "changed", "unknown", or "none" without a repository.
    pub git_status: String,
    /// The branch, which is untrusted text.
    pub git_branch: String,
    /// Set if HEAD is detached.
    pub git_commit: String,
    /// An unfinished "rebase", "am", "merge", "cherry-pick", "revert" or "bisect".
    pub git_operation: String,
}

/// A SKILL.md in the workspace, for the model to read when it needs it.
#[derive(Clone, Debug)]
pub struct Skill {
    /// What it is called.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// Where it is.
    pub path: String,
}

/// The run's limits. `None` means no limit, or not known.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Model answers.
    pub max_turns: Option<usize>,
    /// Tool calls.
    pub max_tool_calls: Option<usize>,
    /// Tokens, over the whole run.
    pub max_tokens: Option<usize>,
    /// What the model sees of one result.
    pub max_tool_output_bytes: Option<usize>,
    /// Tokens in one request.
    pub context_window: Option<usize>,
}

/// Runs a loop. An error fails the run; otherwise it completes with the last answer on the main thread.
pub fn start(agent: impl FnOnce(Run) -> Result<()>) {
    if let Err(error) = describe().and_then(agent) {
        fail(&error);
    }
}

fn describe() -> Result<Run> {
    let reply = request(object! { "op": "run.context" })?;
    let (limits, environment) = (reply.get("limits"), reply.get("environment"));
    Ok(Run {
        prompt: reply.get("prompt").text(),
        input: reply.get("input"),
        output_schema: reply.get("output_schema").present(),
        instructions: reply.get("instructions").text(),
        workspace: reply.get("workspace").text(),
        platform: reply.get("platform").text(),
        environment: Environment {
            date: environment.get("date").text(),
            mode: environment.get("mode").text(),
            shell: environment.get("shell").text(),
            sandbox: environment.get("sandbox").text(),
            network: environment.get("network").text(),
            allowed_paths: environment.get("allowed_paths").each(|path| path.text()),
            git_status: environment.get("git_status").text(),
            git_branch: environment.get("git_branch").text(),
            git_commit: environment.get("git_commit").text(),
            git_operation: environment.get("git_operation").text(),
        },
        model: reply.get("model").text(),
        tools: reply.get("tools").each(Tool::read),
        skills: reply.get("skills").each(|skill| Skill {
            name: skill.get("name").text(),
            description: skill.get("description").text(),
            path: skill.get("path").text(),
        }),
        can_spawn: reply.get("can_spawn").is_true(),
        limits: Limits {
            max_turns: limits.get("max_turns").positive(),
            max_tool_calls: limits.get("max_tool_calls").positive(),
            max_tokens: limits.get("max_tokens").positive(),
            max_tool_output_bytes: limits.get("max_tool_output_bytes").positive(),
            context_window: limits.get("context_window").positive(),
        },
    })
}

/// Completes the run with a text and perhaps a structured value. It returns only if the host refuses them.
pub fn finish(text: &str, value: Option<&Json>) -> Result<()> {
    request(object! { "op": "run.finish", "text": text, "value": value }).map(drop)
}

/// Ends the run with an error.
pub fn fail(error: &Error) -> ! {
    let _ = request(object! { "op": "run.finish", "error": error.json() });
    panic!("{error}")
}

/// Adds an event of the loop's own to the journal.
pub fn emit(name: &str, value: impl Into<Json>) -> Result<()> {
    request(object! { "op": "event.emit", "name": name, "value": value.into() }).map(drop)
}

/// Checks JSON text against a JSON Schema, and returns the problem, if there is one.
/// The error is for a schema that cannot be used.
pub fn validate(schema: &Json, text: &str) -> Result<Option<String>> {
    let reply = request(object! { "op": "schema.validate", "schema": schema, "text": text })?;
    Ok(reply.get("problem").present().map(|problem| problem.text()))
}

/// Is [`validate`] for an answer whose JSON may be fenced or amid prose: it gives the value, or the problem.
pub fn extract(schema: &Json, text: &str) -> Result<std::result::Result<Json, String>> {
    let reply = request(
        object! { "op": "schema.validate", "schema": schema, "text": text, "extract": true },
    )?;
    Ok(match reply.get("problem").present() {
        None => Ok(reply.get("value")),
        Some(problem) => Err(problem.text()),
    })
}

/// Stores text, and returns an `artifact://ID` that tools can read.
pub fn put_artifact(text: &str) -> Result<String> {
    Ok(request(object! { "op": "artifact.put", "text": text })?
        .get("artifact")
        .text())
}

/// Part of an artifact.
#[derive(Clone, Debug)]
pub struct Page {
    /// Whole characters.
    pub text: String,
    /// Where the next page starts, until that is `size`.
    pub next: usize,
    /// The bytes in the whole artifact.
    pub size: usize,
}

/// Returns about `limit` bytes (by default 64 KiB, and at most 1 MiB) from `offset`.
pub fn read_artifact(artifact: &str, offset: usize, limit: Option<usize>) -> Result<Page> {
    let reply = request(
        object! { "op": "artifact.read", "artifact": artifact, "offset": offset, "limit": limit },
    )?;
    Ok(Page {
        text: reply.get("text").text(),
        next: reply.get("next").count(),
        size: reply.get("size").count(),
    })
}

/// The AGENTS.md, or else the CLAUDE.md, of a folder inside the workspace.
#[derive(Clone, Debug)]
pub struct Instructions {
    /// The file.
    pub path: String,
    /// What it says.
    pub text: String,
}

/// Returns the instructions of the folders above a path, outermost first, but for the files in `skip`.
pub fn instructions_at(path: &str, skip: &[&str]) -> Result<Vec<Instructions>> {
    instructions(object! { "op": "instructions.find", "path": path, "skip": skip })
}

/// Is [`instructions_at`] for the `path` or `cwd` of an unanswered call.
pub fn instructions_for(call: &Call, skip: &[&str]) -> Result<Vec<Instructions>> {
    instructions(object! { "op": "instructions.find", "call": &call.id, "skip": skip })
}

fn instructions(fields: Json) -> Result<Vec<Instructions>> {
    let found = request(fields)?.get("instructions");
    Ok(found.each(|file| Instructions {
        path: file.get("path").text(),
        text: file.get("text").text(),
    }))
}

/// Takes what a person has sent since the last look.
pub fn poll_input() -> Result<Option<String>> {
    let text = request(object! { "op": "input.next", "wait": false })?
        .get("text")
        .text();
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Is [`poll_input`], but waits. With nobody there, the run is suspended meanwhile.
pub fn wait_for_input() -> Result<String> {
    Ok(request(object! { "op": "input.next" })?.get("text").text())
}

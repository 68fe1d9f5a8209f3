use crate::{object, request, Error, Json, Result, Usage};

/// A run to start beside this one. It has at most its parent's authority,
/// and by default half of what is left of each budget, and at most 64 turns.
#[derive(Clone, Debug, Default)]
pub struct Child<'a> {
    /// Its job.
    pub prompt: &'a str,
    /// `builtin:task` (the default), another built-in, `self`, or a name that the user gave one.
    pub program: Option<&'a str>,
    /// JSON for its loop.
    pub input: Option<&'a Json>,
    /// What its value must meet.
    pub output_schema: Option<&'a Json>,
    /// Another model of the same provider.
    pub model: Option<&'a str>,
    /// Some of the parent's tools. `None` is all of them.
    pub tools: Option<&'a [&'a str]>,
    /// Leaves out every tool with an effect.
    pub read_only: bool,
    /// Confines it to parts of the workspace, and to the file tools.
    pub paths: &'a [&'a str],
    /// Its share of the turns.
    pub max_turns: Option<usize>,
    /// Its share of the tool calls.
    pub max_tool_calls: Option<usize>,
    /// Its share of the tokens.
    pub max_tokens: Option<u64>,
    /// Its share of the money.
    pub max_cost: Option<f64>,
    /// Makes each default share one of so many equal parts, in place of half.
    pub parts: Option<usize>,
}

/// How a child ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The name that [`spawn`] returned.
    pub agent: String,
    /// Its answer.
    pub text: String,
    /// Its structured answer.
    pub value: Option<Json>,
    /// Why it failed, if it did.
    pub error: Option<Error>,
    /// The model answers that it used.
    pub turns: usize,
    /// The tool calls that it used.
    pub tool_calls: usize,
    /// The tokens that it used.
    pub usage: Usage,
}

/// Starts a child, and returns its name.
pub fn spawn(child: &Child) -> Result<String> {
    let reply = request(object! {
        "op": "agent.spawn",
        "prompt": child.prompt,
        "program": child.program,
        "input": child.input,
        "output_schema": child.output_schema,
        "model": child.model,
        "tools": child.tools,
        "read_only": child.read_only,
        "paths": child.paths,
        "max_turns": child.max_turns,
        "max_tool_calls": child.max_tool_calls,
        "max_tokens": child.max_tokens,
        "max_cost": child.max_cost,
        "parts": child.parts,
    })?;
    Ok(reply.get("agent").text())
}

/// Waits for the named children.
pub fn wait(agents: &[impl AsRef<str>]) -> Result<Vec<Outcome>> {
    let agents: Json = agents.iter().map(AsRef::as_ref).collect();
    outcomes(object! { "op": "agent.wait", "agents": agents })
}

/// Waits for all the children that have not been waited for.
pub fn wait_all() -> Result<Vec<Outcome>> {
    outcomes(object! { "op": "agent.wait" })
}

fn outcomes(fields: Json) -> Result<Vec<Outcome>> {
    Ok(request(fields)?.get("results").each(|result| Outcome {
        agent: result.get("agent").text(),
        text: result.get("text").text(),
        value: result.get("value").present(),
        error: result.get("error").present().map(Error::read),
        turns: result.get("turns").count(),
        tool_calls: result.get("tool_calls").count(),
        usage: Usage::read(result.get("usage")),
    }))
}

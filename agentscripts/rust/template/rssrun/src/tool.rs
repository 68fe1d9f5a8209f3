use crate::{object, request, Error, Json, Result, Thread};

/// Something that a model can call.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    /// What the model calls it by.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Json,
    /// Whether one of the host's tools has no effect.
    pub read_only: bool,
}

/// A model's request to use a tool.
#[derive(Clone, Debug)]
pub struct Call {
    /// Unique in the run.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Set for the loop's own tools, unless they break the tool's schema:
    /// [`Thread::dispatch`] then tells the model why.
    pub arguments: Option<Json>,
    /// Whether it names a path or cwd, so that
    /// [`instructions_for`](crate::instructions_for) may find some.
    pub has_path: bool,
}

/// What a call came to.
#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The call's id.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What a model would see. Only [`call_tool`] returns it: otherwise see [`Thread::read`].
    pub content: String,
    /// Facts for loops, such as `exit_code`.
    pub data: Json,
    /// Why it failed, if it did.
    pub error: Option<Error>,
    /// Whether the content was cut short.
    pub truncated: bool,
    /// Where the whole output is.
    pub artifacts: Vec<String>,
    /// Equal for the same tool and arguments.
    pub call_digest: String,
    /// Equal for the same content.
    pub result_digest: String,
}

impl Tool {
    /// Describes a tool of the loop's own, for [`Options::define`](crate::Options::define).
    pub fn new(name: &str, description: &str, schema: Json) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            schema,
            read_only: false,
        }
    }

    pub(crate) fn json(&self) -> Json {
        object! { "name": &self.name, "description": &self.description, "schema": &self.schema }
    }

    pub(crate) fn read(tool: Json) -> Self {
        Self {
            name: tool.get("name").text(),
            description: tool.get("description").text(),
            schema: tool.get("schema"),
            read_only: tool.get("read_only").is_true(),
        }
    }
}

impl Call {
    pub(crate) fn read(call: Json) -> Self {
        Self {
            id: call.get("id").text(),
            name: call.get("name").text(),
            arguments: call.get("arguments").present(),
            has_path: call.get("has_path").is_true(),
        }
    }
}

impl ToolResult {
    /// Reports whether the call succeeded.
    pub fn is_ok(&self) -> bool {
        self.error.is_none()
    }

    fn read(result: Json) -> Self {
        Self {
            id: result.get("id").text(),
            name: result.get("name").text(),
            content: result.get("content").text(),
            data: result.get("data"),
            error: result.get("error").present().map(Error::read),
            truncated: result.get("truncated").is_true(),
            artifacts: result.get("artifacts").each(|artifact| artifact.text()),
            call_digest: result.get("call_digest").text(),
            result_digest: result.get("result_digest").text(),
        }
    }
}

impl Thread {
    /// Runs all unanswered calls, and appends their results.
    pub fn dispatch(&self) -> Result<Vec<ToolResult>> {
        results(object! { "op": "tool.dispatch", "thread": self.name() })
    }

    /// Runs only these calls, and appends their results.
    pub fn dispatch_only(&self, calls: &[Call]) -> Result<Vec<ToolResult>> {
        let ids: Json = calls.iter().map(|call| &call.id).collect();
        results(object! { "op": "tool.dispatch", "thread": self.name(), "calls": ids })
    }

    /// Gives a call its result, in place of the host.
    pub fn answer(&self, call: &Call, content: &str) -> Result<ToolResult> {
        result(
            object! { "op": "tool.answer", "thread": self.name(), "id": &call.id, "content": content },
        )
    }

    /// Answers a call with an error, in place of the host.
    pub fn refuse(&self, call: &Call, error: &Error) -> Result<ToolResult> {
        result(
            object! { "op": "tool.answer", "thread": self.name(), "id": &call.id, "error": error.json() },
        )
    }
}

/// Runs a tool for the loop itself. No model sees it.
pub fn call_tool(name: &str, arguments: Json) -> Result<ToolResult> {
    result(object! { "op": "tool.call", "name": name, "arguments": arguments })
}

fn result(fields: Json) -> Result<ToolResult> {
    Ok(ToolResult::read(request(fields)?.get("result")))
}

fn results(fields: Json) -> Result<Vec<ToolResult>> {
    Ok(request(fields)?.get("results").each(ToolResult::read))
}

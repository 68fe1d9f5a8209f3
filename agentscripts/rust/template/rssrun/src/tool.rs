use crate::{wire::*, Json, Result, Thread};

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
}

impl ToolResult {
    /// Reports whether the call succeeded.
    pub fn is_ok(&self) -> bool {
        self.error.is_none()
    }
}

impl Thread {
    /// Runs all unanswered calls, and appends their results.
    pub fn dispatch(&self) -> Result<Vec<ToolResult>> {
        Ok(tool_dispatch(self.name(), &DispatchRequest::default())?.results)
    }

    /// Runs only these calls, and appends their results.
    pub fn dispatch_only(&self, calls: &[Call]) -> Result<Vec<ToolResult>> {
        let ids: Vec<&str> = calls.iter().map(|call| call.id.as_str()).collect();
        let request = DispatchRequest {
            calls: Some(&ids),
            ..Default::default()
        };
        Ok(tool_dispatch(self.name(), &request)?.results)
    }

    /// Gives a call its result, in place of the host.
    pub fn answer(&self, call: &Call, content: &str) -> Result<ToolResult> {
        let request = AnswerRequest {
            id: &call.id,
            content: Some(content),
            ..Default::default()
        };
        Ok(tool_answer(self.name(), &request)?.result)
    }

    /// Answers a call with an error, in place of the host.
    pub fn refuse(&self, call: &Call, error: &Error) -> Result<ToolResult> {
        let request = AnswerRequest {
            id: &call.id,
            error: Some(error),
            ..Default::default()
        };
        Ok(tool_answer(self.name(), &request)?.result)
    }
}

/// Runs a tool for the loop itself. No model sees it.
pub fn call_tool(name: &str, arguments: Json) -> Result<ToolResult> {
    let arguments = Some(&arguments);
    Ok(tool_call(&ToolRequest { name, arguments })?.result)
}

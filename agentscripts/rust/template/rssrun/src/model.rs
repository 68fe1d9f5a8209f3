use crate::{wire::*, Json, Result, Thread};

/// Whether the model must call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolChoice {
    /// It may.
    Auto,
    /// It must not.
    None,
    /// It must.
    Required,
}

impl From<ToolChoice> for Json {
    fn from(choice: ToolChoice) -> Json {
        Json::from(match choice {
            ToolChoice::Auto => "auto",
            ToolChoice::None => "none",
            ToolChoice::Required => "required",
        })
    }
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// It had said everything.
    End,
    /// It waits for results.
    ToolCalls,
    /// It was cut short, and its calls will not run.
    Length,
    /// It declined.
    Refusal,
    /// The model wrote a tool call as text, so nothing ran.
    TextCall,
}

impl StopReason {
    pub(crate) fn read(json: Json) -> Self {
        match json.text().as_str() {
            "tool_calls" => Self::ToolCalls,
            "length" => Self::Length,
            "refusal" => Self::Refusal,
            "text_call" => Self::TextCall,
            _ => Self::End,
        }
    }
}

impl Thread {
    /// Sends the thread to the model and appends the answer.
    pub fn ask(&self, options: &Options) -> Result<Answer> {
        provider_call(self.name(), options)
    }
}

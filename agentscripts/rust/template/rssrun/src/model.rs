use crate::{object, request, Call, Json, Result, Thread, Tool};

/// Shapes one model call. The default uses the run's model and all its tools.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    /// The system prompt, for this request.
    pub system: Option<&'a str>,
    /// Another model of the same provider.
    pub model: Option<&'a str>,
    /// The host's tools to offer. `None` is all of them.
    pub tools: Option<&'a [&'a str]>,
    /// Tools that the loop answers itself, with [`Thread::answer`].
    pub define: &'a [Tool],
    /// Whether the model must call a tool.
    pub tool_choice: Option<ToolChoice>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The share of probability to sample from.
    pub top_p: Option<f64>,
    /// The longest answer.
    pub max_output_tokens: Option<usize>,
    /// How hard to think, in the provider's words, such as `low`.
    pub reasoning_effort: Option<&'a str>,
    /// Asks the server for JSON of that shape. Check it with [`extract`](crate::extract) all the same.
    pub schema: Option<&'a Json>,
    /// Caps the host's retries. With 0, every failure comes back to the loop.
    pub retries: Option<usize>,
    /// Codes of failures that come back to the loop, rather than suspend the run.
    pub handle: Option<&'a [&'a str]>,
}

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

/// What the model said. It is already on the thread.
#[derive(Clone, Debug)]
pub struct Answer {
    /// Its words.
    pub text: String,
    /// Why it stopped.
    pub stop_reason: StopReason,
    /// The tools that it wants run.
    pub calls: Vec<Call>,
    /// What the call used.
    pub usage: Usage,
}

/// The tokens of a model call, or of a child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Those sent.
    pub input_tokens: u64,
    /// Those received.
    pub output_tokens: u64,
}

impl Usage {
    pub(crate) fn read(usage: Json) -> Self {
        Self {
            input_tokens: usage.get("input_tokens").number() as u64,
            output_tokens: usage.get("output_tokens").number() as u64,
        }
    }
}

impl Thread {
    /// Sends the thread to the model and appends the answer.
    pub fn ask(&self, options: &Options) -> Result<Answer> {
        let reply = request(object! {
            "op": "provider.call",
            "thread": self.name(),
            "system": options.system,
            "model": options.model,
            "tools": options.tools,
            "define": options.define.iter().map(Tool::json).collect::<Json>(),
            "tool_choice": options.tool_choice.map(|choice| match choice {
                ToolChoice::Auto => "auto",
                ToolChoice::None => "none",
                ToolChoice::Required => "required",
            }),
            "temperature": options.temperature,
            "top_p": options.top_p,
            "max_output_tokens": options.max_output_tokens,
            "reasoning_effort": options.reasoning_effort,
            "schema": options.schema,
            "retries": options.retries,
            "handle": options.handle,
        })?;
        Ok(Answer {
            text: reply.get("text").text(),
            stop_reason: match reply.get("stop_reason").text().as_str() {
                "tool_calls" => StopReason::ToolCalls,
                "length" => StopReason::Length,
                "refusal" => StopReason::Refusal,
                "text_call" => StopReason::TextCall,
                _ => StopReason::End,
            },
            calls: reply.get("tool_calls").each(Call::read),
            usage: Usage::read(reply.get("usage")),
        })
    }
}

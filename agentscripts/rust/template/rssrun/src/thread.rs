use crate::{object, wire::*, Json, Result};
use std::{borrow::Cow, ops::Range};

/// Names a conversation. The host holds its messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread(Cow<'static, str>);

/// A message to put on a thread.
#[derive(Clone, Copy, Debug)]
pub enum Draft<'a> {
    /// A new one from the user.
    User(&'a str),
    /// A new one from the model.
    Assistant(&'a str),
    /// The one at this index, in [`Thread::splice`] or [`Thread::branch`].
    Keep(usize),
    /// `Keep` with other text. It cannot rewrite an assistant message.
    Rewrite(usize, &'a str),
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The user, or the loop.
    User,
    /// The model.
    Assistant,
    /// A tool.
    Tool,
}

impl Role {
    pub(crate) fn read(json: Json) -> Self {
        match json.text().as_str() {
            "assistant" => Self::Assistant,
            "tool" => Self::Tool,
            _ => Self::User,
        }
    }
}

impl Thread {
    /// Starts with the conversation so far and the prompt.
    pub const MAIN: Thread = Thread(Cow::Borrowed("main"));

    /// Starts a side conversation.
    pub fn new(messages: &[Draft]) -> Result<Thread> {
        Self::MAIN.branch(messages)
    }

    /// Refers to a thread that exists.
    pub fn named(name: impl Into<String>) -> Thread {
        Thread(Cow::Owned(name.into()))
    }

    /// Returns what the host calls it.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// Starts a side conversation that can [`Draft::Keep`] messages of this one.
    pub fn branch(&self, messages: &[Draft]) -> Result<Thread> {
        let reply = thread_new(self.name(), &MessagesRequest { messages })?;
        Ok(Thread::named(reply.thread))
    }

    /// Adds messages. Calls that are still unanswered are not executed.
    pub fn append(&self, messages: &[Draft]) -> Result<()> {
        thread_append(self.name(), &MessagesRequest { messages }).map(drop)
    }

    /// Replaces a range of messages. Every call must keep its result.
    pub fn splice(&self, range: Range<usize>, messages: &[Draft]) -> Result<()> {
        let request = SpliceRequest {
            start: range.start,
            end: Some(range.end),
            messages,
        };
        thread_splice(self.name(), &request).map(drop)
    }

    /// Returns a range of messages.
    pub fn read(&self, range: Range<usize>) -> Result<Vec<Message>> {
        let request = ReadRequest {
            start: Some(range.start),
            end: Some(range.end),
            ..Default::default()
        };
        Ok(thread_read(self.name(), &request)?.messages)
    }

    /// Returns every message, without its text or its calls' arguments.
    pub fn outline(&self) -> Result<Vec<Message>> {
        let request = ReadRequest {
            content: Some(false),
            ..Default::default()
        };
        Ok(thread_read(self.name(), &request)?.messages)
    }

    /// Returns the number of messages.
    pub fn length(&self) -> Result<usize> {
        let request = ReadRequest {
            end: Some(0),
            ..Default::default()
        };
        Ok(thread_read(self.name(), &request)?.length)
    }

    /// Estimates the thread's next request.
    pub fn measure(&self) -> Result<Size> {
        thread_measure(self.name())
    }
}

impl From<Draft<'_>> for Json {
    fn from(draft: Draft) -> Json {
        match draft {
            Draft::User(text) => object! { "role": "user", "text": text },
            Draft::Assistant(text) => object! { "role": "assistant", "text": text },
            Draft::Keep(index) => object! { "copy": index },
            Draft::Rewrite(index, text) => object! { "copy": index, "text": text },
        }
    }
}

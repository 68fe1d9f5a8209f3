use crate::{wire::*, Json, Result};

/// Runs a loop. An error fails the run; otherwise it completes with the last answer on the main thread.
pub fn start(agent: impl FnOnce(Run) -> Result<()>) {
    if let Err(error) = run_context().and_then(agent) {
        fail(&error);
    }
}

/// Is [`start`] for a loop with another type of error, such as `anyhow::Error` or `Box<dyn Error>`.
pub fn try_start<E: Into<Box<dyn std::error::Error>>>(
    agent: impl FnOnce(Run) -> std::result::Result<(), E>,
) {
    start(|run| agent(run).map_err(Error::other));
}

/// Completes the run with a text and perhaps a structured value. It returns only if the host refuses them.
pub fn finish(text: &str, value: Option<&Json>) -> Result<()> {
    run_finish(&FinishRequest {
        text: Some(text),
        value,
        error: None,
    })
}

/// Ends the run with an error.
pub fn fail(error: &Error) -> ! {
    let _ = run_finish(&FinishRequest {
        error: Some(error),
        ..Default::default()
    });
    panic!("{error}")
}

/// Adds an event of the loop's own to the journal.
pub fn emit(name: &str, value: impl Into<Json>) -> Result<()> {
    let value = Some(&value.into());
    event_emit(&EmitRequest { name, value })
}

/// Checks JSON text against a JSON Schema, and returns the problem, if there is one.
/// The error is for a schema that cannot be used.
pub fn validate(schema: &Json, text: &str) -> Result<Option<String>> {
    let reply = schema_validate(&ValidateRequest {
        schema: Some(schema),
        text: Some(text),
        ..Default::default()
    })?;
    Ok((!reply.valid).then_some(reply.problem))
}

/// Is [`validate`] for an answer whose JSON may be fenced or amid prose: it gives the value, or the problem.
pub fn extract(schema: &Json, text: &str) -> Result<std::result::Result<Json, String>> {
    let reply = schema_validate(&ValidateRequest {
        schema: Some(schema),
        text: Some(text),
        extract: Some(true),
        ..Default::default()
    })?;
    Ok(reply.valid.then_some(reply.value).ok_or(reply.problem))
}

/// Stores text, and returns an `artifact://ID` that tools can read.
pub fn put_artifact(text: &str) -> Result<String> {
    Ok(artifact_put(&PutArtifactRequest { text })?.artifact)
}

/// Returns about `limit` bytes (by default 64 KiB, and at most 1 MiB) from `offset`.
pub fn read_artifact(artifact: &str, offset: usize, limit: Option<usize>) -> Result<Page> {
    artifact_read(&ReadArtifactRequest {
        artifact,
        offset: Some(offset),
        limit,
    })
}

/// Returns the instructions of the folders above a path, outermost first, but for the files in `skip`.
pub fn instructions_at(path: &str, skip: &[&str]) -> Result<Vec<Instructions>> {
    let request = InstructionsRequest {
        path: Some(path),
        skip: Some(skip),
        ..Default::default()
    };
    Ok(instructions_find(&request)?.instructions)
}

/// Is [`instructions_at`] for the `path` or `cwd` of an unanswered call.
pub fn instructions_for(call: &Call, skip: &[&str]) -> Result<Vec<Instructions>> {
    let request = InstructionsRequest {
        call: Some(&call.id),
        skip: Some(skip),
        ..Default::default()
    };
    Ok(instructions_find(&request)?.instructions)
}

/// Takes the oldest unread message from a person.
pub fn poll_input() -> Result<Option<String>> {
    let text = input_next(&InputRequest {
        wait: Some(false),
        timeout_ms: None,
    })?
    .text;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Is [`poll_input`], but waits. With nobody there, the run is suspended meanwhile.
pub fn wait_for_input() -> Result<String> {
    Ok(input_next(&InputRequest::default())?.text)
}

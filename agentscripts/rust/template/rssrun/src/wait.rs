use crate::{wire::*, Json, Result};
use std::time::Duration;

/// Waits for a time. A long wait suspends the run. Unlike `std::thread::sleep`, it works on both targets.
pub fn sleep(time: Duration) -> Result<()> {
    let ms = milliseconds(time);
    timer_sleep(&SleepRequest { ms })
}

/// Takes the value of the oldest unread signal of a name, and waits if there is none.
/// It gives `None` if the time-out passes first.
pub fn wait_for_signal(name: &str, timeout: Option<Duration>) -> Result<Option<Json>> {
    let signal = signal_wait(&SignalRequest {
        name,
        timeout_ms: timeout.map(milliseconds),
        ..Default::default()
    })?;
    Ok((!signal.timed_out).then_some(signal.value))
}

/// Is [`wait_for_input`](crate::wait_for_input), but gives `None` if nothing comes in time.
pub fn wait_for_input_within(timeout: Duration) -> Result<Option<String>> {
    let reply = input_next(&InputRequest {
        wait: None,
        timeout_ms: Some(milliseconds(timeout)),
    })?;
    Ok((!reply.timed_out).then_some(reply.text))
}

/// Shows a person a title and a payload, and waits for their decision. A refusal by them is no error.
pub fn ask_approval(title: &str, payload: impl Into<Json>) -> Result<Decision> {
    let payload = Some(&payload.into());
    approval_ask(&ApprovalRequest { title, payload })
}

// Rounds up, so that no wait ends early.
fn milliseconds(time: Duration) -> u64 {
    u64::try_from(time.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX)
}

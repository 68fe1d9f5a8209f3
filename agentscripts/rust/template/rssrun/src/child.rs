use crate::{wire::*, Result};

/// Starts a child, and returns its name.
pub fn spawn(child: &Child) -> Result<String> {
    Ok(agent_spawn(child)?.agent)
}

/// Waits for the named children.
pub fn wait(agents: &[impl AsRef<str>]) -> Result<Vec<Outcome>> {
    let names: Vec<&str> = agents.iter().map(AsRef::as_ref).collect();
    let agents = Some(&names[..]);
    Ok(agent_wait(&WaitRequest { agents })?.results)
}

/// Waits for all the children that have not been waited for.
pub fn wait_all() -> Result<Vec<Outcome>> {
    Ok(agent_wait(&WaitRequest::default())?.results)
}

/// Brings in the changes of a child that had a draft, whole or not at all.
pub fn apply(agent: &str) -> Result<ApplyReply> {
    agent_apply(&ApplyRequest { agent })
}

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

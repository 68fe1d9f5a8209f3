package rssrun

// Spawn starts a child, and returns its name.
func Spawn(child Child) (agent string, err error) {
	reply, err := AgentSpawn(child)
	return reply.Agent, err
}

// Wait waits for the named children, or else for all that have not been waited for.
func Wait(agents ...string) ([]Outcome, error) {
	reply, err := AgentWait(WaitRequest{Agents: agents})
	return reply.Results, err
}

// Apply brings in the changes of a child that had a draft, whole or not at all.
func Apply(agent string) (ApplyReply, error) { return AgentApply(ApplyRequest{Agent: agent}) }

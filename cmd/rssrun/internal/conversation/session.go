package conversation

// KeepSession makes background processes, temporary files and approvals last from run to run, until
// [Conversation.Close]. Without it they end with each run. Calling it again ends them, and starts afresh.
func (c *Conversation) KeepSession() {
	c.closeSession()
	c.Task.Session = c.Host.NewSession()
}

func (c *Conversation) closeSession() {
	if c.Task.Session != nil {
		c.warn(c.Task.Session.Close())
	}
}

// applyToSession ends the processes that new settings do not allow. During a run, they end with it.
func (c *Conversation) applyToSession() {
	if c.Task.Session != nil {
		c.warn(c.Task.Session.Apply(c.Task.Settings))
	}
}

func (c *Conversation) warn(warnings []string) {
	for _, warning := range warnings {
		c.Progress.Warn(warning)
	}
}

package conversation

import "context"

// Clear begins a new conversation with the same settings. The old one's processes
// and approvals end, and its runs stay stored.
func (c *Conversation) Clear() {
	c.Task.Continue, c.undone = "", nil
	c.granted = &grantedHosts{turn: make(chan struct{}, 1)}
	if c.Task.Session != nil {
		c.KeepSession()
	}
}

// Switch goes on with another stored conversation, as [Reopen] would, but keeps the
// program, its input and the count of what was used. If it fails, nothing has changed.
func (c *Conversation) Switch(ctx context.Context, last string) error {
	next, err := Reopen(ctx, c.Host, c.Options, last, c.Progress)
	if err != nil {
		return err
	}
	if err := next.Connect(ctx); err != nil {
		next.Close()
		return err
	}
	next.Task.Program, next.Task.Input, next.Task.OutputSchema, next.outcomes = c.Task.Program, c.Task.Input, c.Task.OutputSchema, c.outcomes
	if c.Task.Session != nil {
		next.KeepSession()
	}
	c.Close()
	*c = *next
	return nil
}

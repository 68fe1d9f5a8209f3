package grants

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
)

// Spawn starts a command, once what has been denied or set up since the last one is protected.
// If that cannot be, the error is [sandbox.ErrUnavailable] or [ErrOutdated]. Call [Confinement.Sweep] when it has ended.
func (c *Confinement) Spawn(command sandbox.Command) (process *sandbox.Process, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := sandbox.Protection{Guarded: c.git.BeforeCommand(c.sandbox)}
	if c.options.Denied != nil {
		now.Hidden, now.ReadOnly, err = c.options.Denied()
	}
	if err == nil {
		err = c.hideLateSecrets(&now)
	}
	if err == nil {
		now.Copies, err = c.copyConfigs(now, false)
		c.lendConfigs(&now)
	}
	if err == nil {
		err = c.protect(now)
	}
	if err == nil {
		command.Env, err = c.withHooks(command.Env)
	}
	if err == nil {
		command.Env, err = c.withFileModes(command, now)
	}
	if err == nil {
		process, err = c.sandbox.Spawn(command)
	}
	if err != nil { // or the user's next changes would pass for a command's
		c.untold = append(c.untold, c.notify(c.git.Sweep(c.sandbox))...)
	}
	c.patrol.allowOneChange()
	c.startPatrol()
	return process, c.options.explain(err)
}

func (c *Confinement) lendConfigs(now *sandbox.Protection) {
	now.StandInSuffix = c.git.LendConfigs(func(path string) bool {
		covered := c.sandbox.Tier() == sandbox.TierNamespaces || now.Copies[path] != ""
		return covered && c.access(path) == writable && !realpath.Within(path, slices.Concat(now.Hidden, now.ReadOnly)...)
	})
}

// protect brings the sandbox up to date.
func (c *Confinement) protect(now sandbox.Protection) error {
	was := c.protection.Swap(&now)
	if slices.Equal(now.Hidden, was.Hidden) && slices.Equal(now.ReadOnly, was.ReadOnly) && slices.Equal(now.Guarded, was.Guarded) &&
		maps.Equal(now.Copies, was.Copies) {
		return nil
	}
	return c.sandbox.Protect(now)
}

// followDenied keeps a path that appears from the commands that are already running.
func (c *Confinement) followDenied() {
	for closed := false; !closed; {
		hidden, readOnly, ok := c.options.AwaitDenied()
		c.mu.Lock()
		if closed = c.closed || !ok; !closed && c.sandbox.Busy() {
			now := *c.protection.Load()
			now.Hidden, now.ReadOnly = union(now.Hidden, hidden), union(now.ReadOnly, readOnly)
			_ = c.protect(now) // the sandbox kills what it cannot confine, and refuses the next command
		}
		c.mu.Unlock()
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Sweep sets aside what would have the user's git run a command's code. It returns, for
// the model, all that has been set aside or put back since the last call.
func (c *Confinement) Sweep(exit sandbox.Exit) (notes []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, restored := range exit.Restored {
		notes = append(notes, describe(restored))
	}
	notes = append(c.untold, c.notify(append(notes, c.git.Sweep(c.sandbox)...))...)
	c.untold = nil
	return notes
}

// SweepNow is a sweep that no command's end has led to. If no process is left, what changes from now on is the user's.
func (c *Confinement) SweepNow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.untold = append(c.untold, c.notify(c.git.Sweep(c.sandbox))...)
}

func (c *Confinement) notify(notes []string) []string {
	if c.options.Notify != nil {
		for _, note := range notes {
			c.options.Notify(note)
		}
	}
	return notes
}

func describe(restored sandbox.Restoration) string {
	note := fmt.Sprintf("%q is protected, and was put back", restored.Path)
	if restored.Aside != "" {
		note += fmt.Sprintf(". What was there is kept as %q; if it is the user's own, they can move it back", restored.Aside)
	}
	return note
}

// Busy reports whether a command, or anything that one started, may be alive.
func (c *Confinement) Busy() bool { return c.sandbox.Busy() }

package grants

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

// limit adds the options' limits to a plan's configuration.
func (c *Confinement) limit(p *plan) {
	p.config.MaxProcesses = p.options.MaxProcesses
	p.config.Limits = sandbox.Limits{Memory: p.options.MaxMemory, TempSize: p.options.MaxTempSize, TempDir: p.scratch.dir, OnBreach: c.tellOfBreach}
}

// tellOfBreach tells the user now, and the model with the next command that ends.
func (c *Confinement) tellOfBreach(breach sandbox.Breach) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size := fmt.Sprintf("%.1f GiB", float64(breach.Limit)/(1<<30))
	if breach.Limit < 1<<30 {
		size = fmt.Sprintf("%.4g MiB", float64(breach.Limit)/(1<<20))
	}
	note, name := "commands used more than their memory limit of "+size, "Sandbox.MaxMemory"
	if breach.Resource == sandbox.TempSpace {
		note, name = "the files in the temporary and home folders passed their limit of "+size+", so some must be removed", "Sandbox.MaxTempSize"
	}
	if breach.Killed {
		note = "a command was killed: " + note
	}
	c.untold = append(c.untold, c.notify([]string{note + "; the user can raise the limit with " + c.options.Names.Of(name)})...)
}

// ProcessHint returns a line that names the limit on processes, if a failed command's output,
// or the sandbox's reason for killing it, shows that it met the limit. Otherwise it returns "".
func (c *Confinement) ProcessHint(output string) string {
	if !containsAny(strings.ToLower(output), "cannot fork", "can't fork", "fork: retry", "fork: resource temporarily", "failed to fork",
		"can't start new thread", "failed to create new os thread", "unable to create native thread", "failed to spawn thread",
		"pthread_create", "spawn eagain", "processes and threads") {
		return ""
	}
	return fmt.Sprintf("commands can have %d processes and threads together; the user can raise the limit with %s",
		cmp.Or(c.options.MaxProcesses, sandbox.DefaultMaxProcesses), c.options.Names.Of("Sandbox.MaxProcesses"))
}

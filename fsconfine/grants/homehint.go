package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// HomeHint returns, once, a line for what a command has put at the top of the private home, since
// that passes for the user's own folder. The user is told too. If there is nothing, it returns "".
func (c *Confinement) HomeHint(command string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var made []string
	for _, name := range c.newInHome() {
		// Programs keep their state under names with a dot, and nobody expects that to last.
		if name[0] != '.' || strings.Contains(command, "/"+name) {
			made = append(made, filepath.Join("~", name))
		}
	}
	if len(made) == 0 {
		return ""
	}
	what := fmt.Sprintf("%q", made[0])
	if len(made) > 1 {
		what += fmt.Sprintf(" and %d more", len(made)-1)
	}
	return c.notify([]string{fmt.Sprintf("the commands' private home, not the user's, now has %s, and lasts only until the run or the chat ends; "+
		"keep files in the workspace, or the user can open a folder with %s", what, c.options.Names.Of("Sandbox.AllowWrite"))})[0]
}

// newInHome returns the names at the top of the private home that were not there at the last call.
func (c *Confinement) newInHome() (names []string) {
	entries, _ := os.ReadDir(c.scratch.home) // a hint can go without
	seen := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if seen[entry.Name()] = true; !c.seenInHome[entry.Name()] {
			names = append(names, entry.Name())
		}
	}
	c.seenInHome = seen
	return names
}

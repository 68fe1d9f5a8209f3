package grants

import (
	"runtime"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A View says which of the host's files commands may read. It is safe for concurrent use.
type View struct{ plan *plan }

// NewView makes the plan that [Start] would make, and starts no sandbox. It changes
// nothing that a running one uses. The View does not follow later changes to [Options.Denied].
func NewView(options Options, env []string) (*View, error) {
	options.ReadOnly, options.Scratch = true, Scratch{}
	p, err := newPlan(options, env)
	if err != nil {
		return nil, err
	}
	rules := map[string]access{}
	for path, rule := range p.rules {
		if !realpath.Within(path, p.scratch.dir) && rules[foldCase(path)] != concealed {
			rules[foldCase(path)] = rule
		}
	}
	p.rules = rules
	return &View{p}, p.close()
}

// Reads reports whether a real path may be read on behalf of a run. That leaves out what is
// not the same file to a command, and the machine's settings unless the user has opened them.
func (v *View) Reads(path string) bool {
	folded := foldCase(path)
	if realpath.Within(folded, "/proc", "/dev", "/sys") || realpath.Within(folded, "/etc", "/private/etc") && !realpath.Within(path, v.plan.chosen...) {
		return false
	}
	return v.plan.access(folded) >= readable
}

// foldCase gives a file one name where names usually ignore case.
func foldCase(path string) string {
	if runtime.GOOS == "linux" {
		return path
	}
	return strings.ToLower(path)
}

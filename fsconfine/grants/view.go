package grants

import (
	"cmp"
	"path/filepath"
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

// setCacheAside gives a read-only plan a build cache that ends with the run, as a later run
// would execute what was left in the workspace's own. It returns that one, if there is any.
func (p *plan) setCacheAside() (lasting string) {
	o := &p.options
	if !o.ReadOnly || o.CacheDir == "" {
		return ""
	}
	lasting = filepath.Join(realpath.Of(o.CacheDir), CacheName(cmp.Or(o.CacheKey, o.Workspace)))
	o.CacheDir = ""
	return lasting
}

// makeReadOnly leaves only the run's own folders writable. It comes last, so that the
// rest of the plan still distrusts whatever another run's commands could have written.
func (p *plan) makeReadOnly(lastingCache string) {
	if lastingCache != "" {
		p.add(lastingCache, readable)
	}
	var own []string
	for _, path := range p.config.Write {
		if realpath.Within(realpath.Of(path), p.scratch.dir) {
			own = append(own, path)
		} else {
			p.config.Read = append(p.config.Read, path)
		}
	}
	p.config.Write = own
	for path, rule := range p.rules {
		if rule == writable && !realpath.Within(path, p.scratch.dir) {
			p.rules[path] = readable
		}
	}
}

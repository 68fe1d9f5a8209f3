package grants

import (
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/realpath"
)

type access int

const (
	unreachable access = iota
	concealed          // inside a grant, and taken out of it
	readable
	protected // inside a writable grant, and only readable
	writable
)

// access returns the rule nearest above a real path, as the sandbox applies it.
func (p *plan) access(path string) access {
	for {
		if rule, ok := p.rules[path]; ok {
			return rule
		}
		parent := filepath.Dir(path)
		if parent == path {
			return unreachable
		}
		path = parent
	}
}

// forbids reports whether no option opens a real path.
func (p *plan) forbids(path string) bool {
	inDraft := p.options.Draft != "" && realpath.Within(path, p.options.Draft)
	return slices.ContainsFunc(p.forbidden, func(dir string) bool {
		return realpath.Within(path, dir) && (!inDraft || realpath.Within(dir, p.options.Draft))
	})
}

// grant opens a path that exists, unless it is forbidden.
func (p *plan) grant(path string, level access) {
	target := realpath.Of(path)
	if realpath.Exists(target) && !p.forbids(target) && p.rules[target] != concealed {
		p.add(path, level)
	}
}

// add gives the sandbox the path as it was named, so that it keeps the links on the way.
func (p *plan) add(path string, level access) {
	target, links := realpath.Follow(path)
	if level == writable {
		p.rules[target] = writable
		p.config.Write = append(p.config.Write, path)
		return
	}
	if p.access(target) < readable {
		p.rules[target] = readable
	} else if !slices.ContainsFunc(links, func(link string) bool { return p.access(link) < readable }) {
		return
	}
	p.config.Read = append(p.config.Read, path)
}

// withhold hides a path that came with a default grant. The user can still ask for it.
func (p *plan) withhold(path string) {
	if !realpath.Exists(path) {
		p.late.watch(path)
		return
	}
	if path = realpath.Of(path); !realpath.Within(path, p.chosen...) && p.access(path) != writable {
		if p.rules[path] == readable {
			p.config.Read = slices.DeleteFunc(p.config.Read, func(granted string) bool { return realpath.Of(granted) == path })
		}
		p.rules[path] = concealed
	}
}

// finish tells the sandbox what to take out of the grants. It needs the frozen paths
// as they were named, for the symlinks on the way.
func (p *plan) finish(named []string) {
	for _, path := range p.frozen {
		if p.access(path) == writable {
			p.config.ReadOnly = append(p.config.ReadOnly, path)
		}
	}
	for _, path := range p.config.ReadOnly {
		p.rules[path] = protected
	}
	for _, path := range named {
		// The sandbox then pins the links, or a command could put a file of its own in place of one.
		if _, links := realpath.Follow(path); slices.ContainsFunc(links, func(link string) bool { return p.access(link) == writable }) {
			p.config.ReadOnly = append(p.config.ReadOnly, path)
		}
	}
	for path, rule := range p.rules {
		if rule == concealed && p.access(filepath.Dir(path)) >= readable {
			p.config.Hidden = append(p.config.Hidden, path)
		}
	}
	slices.Sort(p.config.Hidden)
	p.config.Network = p.options.Network
}

package proctree

import (
	"bytes"
	"slices"
)

// members returns the living processes that are in one of the tree's sessions,
// carry its mark, were members before, or descend from any of those.
func (t *tree) members() []int {
	var (
		members     []Stat
		children    = map[int][]Stat{}
		environment bytes.Buffer
		listed      bool
	)
	for p := range livingProcesses() {
		listed = true
		switch {
		case p.started < t.since:
		case slices.Contains(t.groups, p.session), t.found[p.pid] == p.started,
			bytes.Contains(readEnvironment(p.pid, &environment), []byte(t.mark)):
			members = append(members, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	if !listed {
		return t.liveGroups()
	}
	t.found = map[int]uint64{}
	var pids []int
	for i := 0; i < len(members); i++ {
		p := members[i]
		t.found[p.pid], pids = p.started, append(pids, p.pid)
		members = append(members, children[p.pid]...)
	}
	return pids
}

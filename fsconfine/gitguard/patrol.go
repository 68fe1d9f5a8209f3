package gitguard

import (
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A patrol is an inspection beside commands that are at work. It changes only what the first tier's
// mounts hold, and the pointers that no mount can. The rest, such as a rebase or a clone, may be half done.
type patrol struct {
	protected []string
	acts      bool // or else it only looks
	found     bool
}

// leaves reports whether a change to path has to wait. Outside a patrol, none does.
func (p *patrol) leaves(path string) bool {
	if p == nil {
		return false
	}
	isPointer := slices.Contains([]string{"commondir", "config.worktree"}, filepath.Base(path))
	if !realpath.Within(path, p.protected...) && (!isPointer || !slices.Contains(p.protected, filepath.Join(filepath.Dir(path), "config"))) {
		return true
	}
	p.found = true
	return !p.acts
}

// Patrol sweeps the hooks and config that the user had, without waiting for a command to end. What one
// call finds, the next sets aside, so that a command can finish writing it. Found is true for both calls.
func (g *Guard) Patrol() (found bool, notes []string) {
	t := g.trust
	if t == nil || t.quiet || !g.suspicious && !anyChanged(g.patrolled) {
		return false, nil
	}
	g.readLedgers()
	in := newInspection(g.layout, t, nil)
	in.patient, in.patrol = true, &patrol{protected: t.Protected, acts: g.suspicious}
	in.workspace()
	g.patrolled, g.suspicious = in.watched, in.patrol.found
	g.notes = append(g.notes, in.notes...)
	return in.patrol.found, g.takeNotes()
}

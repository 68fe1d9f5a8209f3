// Package gitguard keeps what a run writes from being run later by the user's git.
//
// Before the first command a [Guard] learns every hook, pointer and setting that
// git would obey in the workspace, and takes those as the user's. Read-only
// mounts hold the ones that exist. A mount cannot stop a new file, so a sweep
// sets aside whatever has appeared since and could run a program.
//
// Between a command's write and the sweep after it, git obeys what was written.
// Nor does a Guard follow a hook into the programs that it calls, or look at what
// a commit would put into the work tree.
package gitguard

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// A sweep looks at as many folders as the time since the last one has earned.
	minSweepFolders = 128
	maxSweepFolders = 20_000
	timePerFolder   = 50 * time.Microsecond

	maxNotes  = 20
	maxPasses = 2 * maxSymlinks // ends a contest with a command that is still running
)

// A Guard watches over the repositories of one workspace. It is safe for concurrent use.
//
// Call [Guard.Protected] before the first command, [Guard.Sweep] after each, and
// [Guard.Close] once the last process has ended.
type Guard struct {
	layout  *layout
	ledgers string

	mu        sync.Mutex
	trust     *trust // nil before the first command and after Close
	tree      *tree
	protected []string
	watched   map[string]stamp
	swept     time.Time
	notes     []string
	closed    bool
}

// Open finds the workspace's repository, if it has one. It never runs git.
// In the folder ledgers, unless that is "", a Guard notes what is the user's own,
// so that the next one can clean up after a kill. No command may reach it.
func Open(workspace, ledgers string) (*Guard, error) {
	layout, err := locate(workspace)
	if err != nil {
		return nil, err
	}
	return &Guard{layout: layout, ledgers: ledgers}, nil
}

// Writable returns the git folders outside the workspace that add and commit
// need. There are some only if that repository names the workspace as its checkout.
func (g *Guard) Writable() []string { return slices.Clone(g.layout.writable) }

// Readable returns the git folders outside the workspace that git needs to read.
// A workspace that is a subfolder of a repository may read its history, and not add to it.
func (g *Guard) Readable() []string { return slices.Clone(g.layout.readable) }

// Env returns the NAME=value settings that git needs in the sandbox, where the
// workspace is a mount point, at which git stops looking for a repository above.
func (g *Guard) Env() []string {
	if len(g.layout.readable) > 0 && g.layout.top != g.layout.workspace {
		return []string{"GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}
	}
	return nil
}

// Protected returns the absolute, existing paths that commands must not change,
// remove or replace. The first call lists every folder of the workspace, fixes
// what counts as the user's own, and may create an empty hooks folder.
func (g *Guard) Protected() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.begin()
	return slices.DeleteFunc(slices.Clone(g.protected), func(path string) bool { return !exists(path) })
}

// Sweep sets aside what git would obey and the user did not put there, and says
// what it did in words for the model. It always covers the repositories that it
// knows; in a large tree, the search for new ones is spread over several sweeps.
func (g *Guard) Sweep() (notes []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed { // a command that Close's caller has just killed reports in late
		return nil
	}
	g.begin()
	earned := int(min(time.Since(g.swept)/timePerFolder, maxSweepFolders))
	if g.tree.refresh(max(earned, minSweepFolders)) || anyChanged(g.watched) {
		g.inspect()
	}
	g.swept = time.Now()
	return g.takeNotes()
}

// Close is the run's last sweep, and covers the whole tree. If it is never
// called, the next Guard of this workspace finishes the job.
func (g *Guard) Close() (notes []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	if g.trust == nil {
		return nil
	}
	g.tree.refreshAll()
	g.inspect()
	g.trust.close()
	g.trust = nil
	return g.takeNotes()
}

func (g *Guard) begin() {
	if g.trust != nil {
		return
	}
	g.tree = newTree(g.layout.area)
	g.trust = beginLearning(g.layout.workspace, g.ledgers)
	g.protected = outermost(g.inspect().protect)
	g.trust.endLearning()
	g.swept = time.Now()
}

func (g *Guard) inspect() *inspection {
	for pass := 1; ; pass++ {
		in := newInspection(g.layout, g.trust, g.tree)
		in.workspace()
		for _, dir := range g.tree.repositories() {
			in.folder(dir)
		}
		g.watched = in.watched
		g.notes = append(g.notes, in.notes...)
		if !in.restored || pass == maxPasses {
			return in
		}
	}
}

func (g *Guard) takeNotes() []string {
	notes := g.notes
	g.notes = nil
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes], fmt.Sprintf("%d more git files were dealt with likewise.", more))
	}
	return notes
}

// outermost drops the paths that lie inside another.
func outermost(paths map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(path string) bool {
		return slices.ContainsFunc(ancestors(filepath.Dir(path)), func(dir string) bool { return paths[dir] })
	})
}

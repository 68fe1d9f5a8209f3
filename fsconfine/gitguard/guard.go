// Package gitguard keeps what a run writes from being run later by the user's git.
//
// A [Guard] knows every untracked hook, pointer and setting that could make git run
// a program in the workspace. Whatever changes while none of the run's processes is
// alive is the user's, and so is what changes under an intact read-only mount. A sweep
// sets aside any other such change, whole, and says how to restore it.
//
// Between a command's write and the patrol or sweep after it, git obeys what was written.
// Nor does a Guard follow a hook into the programs that it calls, or look at what
// a commit would put into the work tree.
package gitguard

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/dirwatch"
)

const (
	maxNotes  = 20
	maxPasses = 2 * maxSymlinks // ends a contest with a command that is still running
)

// A Guard watches over the repositories of one workspace. It is not safe for concurrent use.
//
// Call [Guard.Begin] once, [Guard.BeforeCommand] before each command, [Guard.Patrol] at
// intervals while processes are alive, [Guard.Sweep] after each command, and
// [Guard.Close] once the last process has ended.
type Guard struct {
	layout *layout
	ledger *ledgerFile

	trust   *trust // nil before Begin and after Close
	tree    *tree
	watched map[string]dirwatch.Stamp
	notes   []string
	// patrolled is watched as the last patrol left it, and suspicious says that this found something.
	patrolled  map[string]dirwatch.Stamp
	suspicious bool

	beyond   []string
	gitDirs  map[string]*repository // as last inspected
	standIns standIns
}

// A Sandbox is what a Guard asks of a [sandbox.Sandbox].
type Sandbox interface {
	Tier() sandbox.Tier
	Busy() bool
	Testify() sandbox.Testimony
}

// Open finds the workspace's repository, if it has one. It never runs git.
// In the folder ledgers, unless that is "", a Guard notes what is the user's own,
// so that the next one can clean up after a kill, and sets aside what holds a login. No command may reach it.
func Open(workspace, ledgers string) (*Guard, error) {
	layout, err := locate(workspace)
	if err != nil {
		return nil, err
	}
	layout.findCheckouts()
	if ledgers != "" {
		layout.private = filepath.Join(ledgers, "set-aside")
	}
	return &Guard{layout: layout, ledger: newLedgerFile(ledgers, layout.workspace), standIns: newStandIns()}, nil
}

// Writable returns the repository's git folder, if it lies outside the workspace
// and belongs to the checkout that the workspace is, or is a subfolder of.
func (g *Guard) Writable() []string { return slices.Clone(g.layout.writable) }

// Readable returns the checkout that the workspace is a subfolder of, unless it holds the user's home.
func (g *Guard) Readable() []string { return slices.Clone(g.layout.readable) }

// Common returns the git folder that the repository's checkouts share, or "" if commands have none.
func (g *Guard) Common() string { return g.layout.common }

// Closed returns the checkout that the workspace is a subfolder of, if that holds the user's home or temporary folder.
func (g *Guard) Closed() string { return g.layout.closed }

// Checkouts returns the .git files of the repository's other worktrees. Git prunes a worktree unless it finds that file.
func (g *Guard) Checkouts() []string { return slices.Clone(g.layout.checkouts) }

// Needs returns the hooks and settings files that [Guard.Begin] found in use. Git passes
// over one that it cannot find. The repository chose them, so that alone is no reason for a grant.
func (g *Guard) Needs() []string { return slices.Clone(g.beyond) }

// Env returns the NAME=value settings that git needs in the sandbox, where the
// workspace is a mount point, at which git stops looking for a repository above.
func (g *Guard) Env() []string {
	if len(g.layout.readable) > 0 {
		return []string{"GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}
	}
	return nil
}

// Begin lists every folder of the workspace, sets aside what a killed run left, and may create
// an empty hooks folder. Unswept are the real paths outside the workspace that commands can write.
func (g *Guard) Begin(unswept []string) {
	g.tree, g.trust = newTree(g.layout.area), newTrust()
	g.trust.Unswept, g.trust.first = unswept, true
	g.learn()
	g.trust.first = false
	g.removeAbandonedStandIns()
}

// BeginReadOnly is [Guard.Begin] for commands that can write nothing. It only finds the repositories, for [Guard.Configs].
func (g *Guard) BeginReadOnly() { g.tree = newTree(g.layout.area) }

// BeforeCommand takes what has changed since the last process ended as the user's own.
// It returns the paths that the sandbox should have as [sandbox.Protection.Guarded].
func (g *Guard) BeforeCommand(box Sandbox) (protected []string) {
	t := g.trust
	if t == nil {
		return nil
	}
	if !t.quiet && !box.Busy() { // the last one's sweep is yet to come
		g.sweep(box)
	}
	if t.quiet {
		t.busySince = time.Now()
		if g.changed() {
			g.learn()
		}
		t.quiet, t.Mounted, t.testify = false, box.Tier() == sandbox.TierNamespaces, box.Testify
	}
	g.ledger.publish(t.record)
	return t.Protected
}

// Sweep sets aside what could make git run a program and may be a command's work. It returns
// what it has done since the last call, and the tracked hooks that have changed, for the user and the model.
func (g *Guard) Sweep(box Sandbox) (notes []string) {
	if g.trust != nil && !g.trust.quiet {
		g.sweep(box)
	}
	return g.takeNotes()
}

// Close is the run's last sweep. If it is never called, the next Guard of this workspace finishes the job.
func (g *Guard) Close() (notes []string) {
	if g.tree != nil {
		defer func() { g.tree.Close(); g.tree = nil }()
	}
	if g.trust == nil {
		return nil
	}
	if !g.trust.quiet && g.changed() {
		g.inspect()
	}
	g.takeBackConfigs()
	g.removeStandIns()
	g.ledger.close()
	g.trust = nil
	return g.takeNotes()
}

func (g *Guard) sweep(box Sandbox) {
	t, busy := g.trust, box.Busy()
	if g.changed() {
		if t.Mounted { // the lapses up to now are all judged by this inspection
			t.lapses = append(t.lapses, box.Testify().Lapses...)
		}
		judged := len(t.lapses)
		g.inspect()
		t.lapses = t.lapses[judged:]
	}
	g.takeBackConfigs()
	if busy {
		g.ledger.publish(t.record)
		return
	}
	t.quiet, t.lapses = true, nil
	clear(t.refused)
	g.ledger.withdraw()
}

func (g *Guard) changed() bool { return g.tree.refresh() || anyChanged(g.watched) }

func anyChanged(stamps map[string]dirwatch.Stamp) bool {
	for path, was := range stamps {
		if info, err := os.Lstat(path); err != nil || !was.Matches(info) {
			return true
		}
	}
	return false
}

// learn starts afresh, with all as the user's that no other run's ledger doubts.
func (g *Guard) learn() {
	t := g.trust
	clear(t.Facts)
	clear(t.Originals)
	clear(t.Symlinks)
	clear(t.outside)
	protect := g.inspect().protect
	for _, path := range t.Protected {
		if exists(path) {
			protect[path] = true
		}
	}
	t.Protected = outermost(protect)
	// What was borrowed from a ledger, or has been removed by the user, is not to be put back later.
	maps.DeleteFunc(t.Originals, func(path string, _ original) bool { return !exists(path) })
	for _, other := range t.others {
		if other.ended {
			other.remove()
		}
	}
}

// readLedgers learns what other runs in the workspace doubt.
func (g *Guard) readLedgers() {
	t := g.trust
	var left []string
	t.others, left = g.ledger.others()
	g.notes, g.layout.unswept, g.ledger.encoded = append(g.notes, left...), slices.Clip(t.Unswept), nil
	for _, other := range t.others {
		if g.layout.unswept = append(g.layout.unswept, other.Unswept...); t.quiet {
			maps.Copy(t.Originals, other.Originals)
		}
	}
}

func (g *Guard) inspect() *inspection {
	t := g.trust
	g.readLedgers()
	for pass := 1; ; pass++ {
		in := newInspection(g.layout, t, g.tree)
		in.patient = pass < maxPasses/2
		in.workspace()
		for _, dir := range g.tree.repositories() {
			in.folder(dir)
		}
		g.watched, g.gitDirs = in.watched, in.gitDirs
		g.patrolled, g.suspicious = in.watched, false
		if t.first {
			g.beyond = slices.Sorted(maps.Keys(in.beyond))
		}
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

package pathrules

import (
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/tool"
)

const (
	// A Finder that is asked all the time rests this many times as long as it has worked.
	restFactor = 10
	// pollPause is the least time between looks at the folders that the kernel does not watch.
	pollPause = 50 * time.Millisecond
	// fewFolders can be looked at for each file that a tool opens.
	fewFolders = 16
)

// Denied paths are real, but for Links: the matches as named, where they lead through a symlink.
type Denied struct{ Hidden, ReadOnly, Links []string }

func (d *Denied) add(rule tool.Rule, path, target string) {
	if rule.BindsReads() {
		d.Hidden = append(d.Hidden, target)
	} else {
		d.ReadOnly = append(d.ReadOnly, target)
	}
	if target != path {
		d.Links = append(d.Links, path)
	}
}

// A Finder keeps up with what rules that deny a path match on disk. It walks the workspace
// when it is first asked, and from then on reads only what has changed. It is safe for concurrent use.
type Finder struct {
	workspace string
	rules     []tool.Rule

	mu        sync.Mutex
	watcher   *dirwatch.Watcher
	index     *index
	atFirst   Denied // by absolute paths
	denied    Denied
	matched   Denied // that, less the folders that cannot be listed
	listening sync.Once
	rested    time.Time
	changes   chan struct{} // closed with the Finder
	closed    bool
}

// NewFinder does nothing yet.
func NewFinder(workspace string, rules []tool.Rule) *Finder {
	return &Finder{workspace: workspace, rules: rules, changes: make(chan struct{}, 1)}
}

// Denied returns what the rules match now in the workspace. Where the kernel watches
// too few folders, a link that is only moments old may not be followed yet.
func (f *Finder) Denied() Denied {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.index == nil || f.index.tree.Unwatched() <= fewFolders || time.Now().After(f.rested) {
		f.refresh(false)
	}
	return f.denied
}

// DeniedToCommands is [Finder.Denied] without that exception. It also looks again outside the
// workspace: for a path with ** in it, only if that may lie in one of the opened paths.
func (f *Finder) DeniedToCommands(opened []string) Denied {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := f.index == nil
	if f.refresh(true); f.index != nil && !first {
		f.index.lookOutside(append([]string{}, opened...), f.denied.add)
	}
	return Denied{sorted(f.denied.Hidden), sorted(f.denied.ReadOnly), sorted(f.denied.Links)}
}

func sorted(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

func (f *Finder) refresh(followLinks bool) {
	if len(f.rules) == 0 || f.closed {
		return
	}
	if f.index == nil {
		f.watcher, followLinks = dirwatch.NewWatcher(), true
		f.index = newIndex(f.workspace, f.rules, f.watcher)
		f.index.lookOutside(nil, f.atFirst.add)
	}
	began := time.Now()
	if f.index.tree.Refresh() || followLinks {
		was := f.matched
		f.denied = Denied{slices.Clone(f.atFirst.Hidden), slices.Clone(f.atFirst.ReadOnly), slices.Clone(f.atFirst.Links)}
		// A folder that cannot be listed here may still be entered by name, so it is hidden whole.
		unlisted := f.index.report(f.denied.add)
		f.matched = f.denied
		f.denied.Hidden = append(slices.Clip(f.denied.Hidden), unlisted...)
		if !followLinks && (!slices.Equal(was.Hidden, f.matched.Hidden) || !slices.Equal(was.ReadOnly, f.matched.ReadOnly)) {
			select {
			case f.changes <- struct{}{}:
			default:
			}
		}
	}
	f.rested = time.Now().Add(restFactor * time.Since(began))
}

// listen refreshes as soon as the kernel has news.
func (f *Finder) listen() {
	for {
		f.mu.Lock()
		f.refresh(false)
		if f.closed {
			f.mu.Unlock()
			return
		}
		polling, rest := f.index.tree.Unwatched() > fewFolders, time.Until(f.rested)
		f.mu.Unlock()
		if time.Sleep(rest); polling || !f.watcher.Wait() {
			time.Sleep(pollPause)
		}
	}
}

// Await blocks until the rules' matches have changed, and returns them. A folder that cannot be
// listed is not among them, as tests lock one for a moment. Once there can be no change, ok is false.
func (f *Finder) Await() (_ Denied, ok bool) {
	if len(f.rules) == 0 {
		return Denied{}, false
	}
	f.listening.Do(func() { go f.listen() })
	_, ok = <-f.changes
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.matched, ok
}

// Close stops the watching. What was last found stays denied.
func (f *Finder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.closed = true
		f.watcher.Close()
		close(f.changes)
	}
}

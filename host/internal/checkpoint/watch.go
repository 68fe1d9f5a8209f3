package checkpoint

import (
	"os"
	"sync"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

// A watcher learns from the kernel where a tree has changed. A nil one knows nothing.
type watcher struct {
	mu     sync.Mutex // for add, which compare calls from several goroutines
	kernel *dirwatch.Watcher
	// incomplete is set until a scan has added every folder, and broken if one could not be.
	incomplete, broken bool
}

// newWatcher returns nil if the system has none to give.
func newWatcher() *watcher {
	kernel := dirwatch.NewWatcher()
	if kernel == nil {
		return nil
	}
	return &watcher{kernel: kernel, incomplete: true}
}

// add watches an open folder, whose path is dir. It must come before the folder is listed.
func (w *watcher) add(folder *os.File, dir string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.kernel.AddOpen(folder, dir) {
		w.broken = true
	}
}

// lose makes the next look a scan.
func (w *watcher) lose() {
	if w != nil {
		w.incomplete = true
	}
}

// dirty returns the paths that have had events since the last call, each with whether
// it is a new folder. If they are not known, the caller must scan.
func (w *watcher) dirty() (paths map[string]bool, known bool) {
	if w == nil {
		return nil, false
	}
	events, complete := w.kernel.Events()
	if known, w.incomplete = complete && !w.incomplete && !w.broken, false; !known {
		return nil, false
	}
	paths = map[string]bool{}
	for _, e := range events {
		paths[e.Path] = paths[e.Path] || e.Op == dirwatch.Created || e.Op == dirwatch.MovedIn
	}
	delete(paths, ".") // the workspace's own mode and times are not kept
	return paths, true
}

func (w *watcher) close() {
	if w != nil {
		w.kernel.Close()
	}
}

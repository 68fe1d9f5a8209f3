package sandbox

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

const (
	maxWitnessedBytes = 1 << 20
	maxLapses         = 32
)

// A witness knows when commands could have changed a Guarded path. No command can
// rename over a mount, so that is the user's doing. It costs the path its mount
// for a moment, though, and whatever else happens in that moment is in doubt.
type witness struct {
	paths  map[string]*history
	lapses []Lapse
}

type history struct {
	content  []byte // as it was when last known to be under its mount
	latest   []byte // read since the last event; nil if it was not
	stale    bool   // content may be out of date
	exposed  bool   // its mount was lost, and is not known to be back
	doubted  bool
	replaced bool // while commands ran, so one may have opened it
	drafts   int  // how many have written the lock file that git renames to it
}

func (w *witness) follow(guarded map[string]bool) {
	maps.DeleteFunc(w.paths, func(path string, _ *history) bool { return !guarded[path] })
	for path := range guarded {
		if w.paths[path] == nil {
			w.paths[path] = &history{stale: true, exposed: true, doubted: true}
		}
	}
}

func (w *witness) hear(event dirwatch.Event) {
	if path, isLock := strings.CutSuffix(event.Path, ".lock"); isLock && w.paths[path] != nil {
		switch h := w.paths[path]; event.Op {
		case dirwatch.Created:
			h.drafts = 0
		case dirwatch.Closed:
			h.drafts++
		case dirwatch.MovedIn:
			h.drafts += 2
		}
	}
	h := w.paths[event.Path]
	if h == nil {
		return
	}
	switch event.Op {
	case dirwatch.MovedIn:
		// The kernel reports a rename late, so a write that seems to precede it may have followed it.
		h.doubted = h.doubted || h.stale || h.drafts > 1
		h.exposed, h.replaced, h.drafts = true, true, 0
	case dirwatch.Created, dirwatch.Removed:
		h.doubted, h.exposed, h.replaced = true, true, true
	default:
		h.doubted = h.doubted || h.replaced
	}
	h.stale, h.latest = true, nil
}

// uncovered notes that a path has no mount. Unless an event has said why, that is in doubt.
func (w *witness) uncovered(path string) {
	if h := w.paths[path]; h != nil {
		h.doubted = h.doubted || !h.exposed
		h.stale, h.exposed, h.replaced = true, true, true
	}
}

func (w *witness) doubtAll() {
	for _, h := range w.paths {
		h.stale, h.exposed, h.doubted, h.replaced, h.latest = true, true, true, true, nil
	}
}

// read takes the content of what has changed. Unless an event comes first, settle accepts it.
func (w *witness) read(open func(path string) (fd int, err error)) {
	for path, h := range w.paths {
		if _, covered := statMount(unix.AT_FDCWD, path); !covered {
			w.uncovered(path)
		} else if h.stale {
			if h.latest = readUnshared(open, path); h.latest == nil && h.replaced {
				h.doubted = true
			}
		}
	}
}

func (w *witness) settle(busy bool) {
	for path, h := range w.paths {
		if !busy {
			h.doubted, h.replaced = false, false
		}
		// A command may be inside a folder that was replaced, below the new mount.
		if h.latest == nil || h.doubted && len(w.lapses) >= maxLapses || h.replaced && isFolder(path) {
			continue
		}
		if h.doubted {
			w.lapses = append(w.lapses, Lapse{Path: path, Before: h.content, After: h.latest})
		}
		*h = history{content: h.latest, replaced: h.replaced, drafts: h.drafts}
	}
}

// endBusySpell closes the doubts that are still open, now that no command can add to them.
func (w *witness) endBusySpell() {
	for path, h := range w.paths {
		if h.doubted {
			w.lapses = append(w.lapses, Lapse{Path: path})
		}
	}
}

// testify hands over the lapses, and says which paths have no other.
func (w *witness) testify() Testimony {
	t := Testimony{Lapses: w.lapses}
	w.lapses = nil
	for path, h := range w.paths {
		if !h.exposed && !h.doubted {
			t.Held = append(t.Held, path)
		}
	}
	slices.Sort(t.Held)
	return t
}

// readUnshared returns nil for a file that could still be written by another name
// or through an open descriptor. A folder reads as empty.
func readUnshared(open func(string) (int, error), path string) []byte {
	fd, err := open(path)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		return []byte{}
	}
	if err != nil || !info.Mode().IsRegular() || linkCount(info) > 1 || info.Size() > maxWitnessedBytes {
		return nil
	}
	// The kernel refuses a read lease on a file that is open for writing.
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); errors.Is(err, unix.EAGAIN) {
		return nil
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	content, err := io.ReadAll(io.LimitReader(file, maxWitnessedBytes))
	if err != nil {
		return nil
	}
	return content
}

package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

const (
	beatInterval = 25 * time.Millisecond
	// afterLastBeat is how long a crashed run may have gone on, apart from its commands.
	afterLastBeat = 3 * beatInterval
	// longestStall is how late a busy machine may make a beat.
	longestStall = 5 * time.Second

	aliveSuffix = ".alive"
	idleSuffix  = ".idle"
)

// A heartbeat is a file that exists while something of a run is at work, and whose
// time says when that was last so. After a crash, what changed later is someone else's.
// It holds the path that the call under way changes, if that has just one.
// An empty one waits for the next call under another name, since a rename costs much less than a new file.
type heartbeat struct {
	path, idlePath, endPath string

	mu      sync.Mutex
	timer   *time.Timer // nil while it does not beat
	empty   bool
	endLock *os.File // see [Tracker.EndLock]
}

// follow names the heartbeat's files after the run's lock.
func (h *heartbeat) follow(lock string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.path, h.idlePath, h.endPath = lock+aliveSuffix, lock+idleSuffix, lock+endSuffix
}

func (h *heartbeat) start(file string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if file != "" || os.Chtimes(h.idlePath, time.Time{}, time.Now()) != nil || os.Rename(h.idlePath, h.path) != nil {
		h.empty = false
		if err := os.WriteFile(h.path, []byte(file), 0o600); err != nil {
			return err
		}
	}
	h.empty = file == ""
	if h.timer == nil {
		h.timer = time.AfterFunc(beatInterval, h.beat)
	}
	return nil
}

func (h *heartbeat) beat() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		_ = os.Chtimes(h.path, time.Time{}, time.Now())
		h.timer.Reset(beatInterval)
	}
}

// stop leaves the file, as a crash would, unless all that the run did is recorded.
func (h *heartbeat) stop(recorded bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer == nil {
		return
	}
	h.timer.Stop()
	if h.timer = nil; recorded && (!h.empty || os.Rename(h.path, h.idlePath) != nil) {
		_ = os.Remove(h.path)
	}
}

// close is the last stop.
func (h *heartbeat) close(recorded bool) {
	h.stop(recorded)
	_ = os.Remove(h.idlePath)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.endLock != nil { // a session's processes may go on holding it, but under no name
		_, _ = os.Remove(h.endPath), h.endLock.Close()
		h.endLock = nil
	}
}

// recover returns a run's record. If its tracker never closed, it first adds what the run
// changed after the tracker's last look. The caller holds the run's lock.
func (s *Store) recover(ctx context.Context, run string, private []string) (record, error) {
	r, err := s.record(run)
	if err != nil || !r.open {
		return r, err
	}
	t, err := s.tenureOf(run)
	if err != nil {
		return r, err
	}
	b, lock := s.newBatch(), s.path("runs", t.name())
	beat := lock + aliveSuffix
	defer b.close()
	var changes []Change
	end, wasBusy := s.endOfWork(run, lock)
	if wasBusy {
		file, _ := os.ReadFile(beat)
		if changes, err = s.changedUntil(ctx, b, r, private, end, string(file)); err != nil {
			return r, err
		}
	}
	err = b.commit(func(tx *sql.Tx) error {
		return errors.Join(addOwnChanges(tx, run, end, true, changes), closeRecord(tx, run))
	})
	if err == nil {
		_ = os.Remove(beat)
	}
	return r, err
}

// endOfWork returns when a crashed run's work stopped, if it was at work. A power cut
// loses the last beats, so then some more time counts, up to the next boot.
func (s *Store) endOfWork(run, lock string) (end time.Time, wasBusy bool) {
	info, err := os.Stat(lock + aliveSuffix)
	if err == nil {
		end, wasBusy = info.ModTime().Add(afterLastBeat), true
	}
	if ended, err := os.Stat(lock + endSuffix); err == nil && ended.ModTime().After(end) {
		end = ended.ModTime()
	}
	if s.shared != nil { // a beat has a network to cross, and the volume has a clock of its own
		end = end.Add(longestStall)
	}
	var began int64
	if boot := bootTime(); s.db.QueryRow(`SELECT used FROM runs WHERE id = ?`, run).Scan(&began) == nil && boot.After(time.UnixMicro(began)) && wasBusy {
		const unsynced = time.Minute
		end = end.Add(min(boot.Sub(end), unsynced))
	}
	return end, wasBusy
}

// changedUntil compares the workspace with the run's last picture of it. Nothing says
// when a path was deleted, but bringing one back loses nothing. File is the one that the run was writing, if any.
func (s *Store) changedUntil(ctx context.Context, b *batch, r record, private []string, end time.Time, file string) ([]Change, error) {
	nodes, err := s.readManifest(r.manifest)
	if err != nil {
		return nil, err
	}
	known, err := s.changes(r.id, `id > ? AND author != ?`, r.since, byUndo)
	if err != nil {
		return nil, err
	}
	for _, c := range known {
		if nodes[c.Path] = (&node{Version: c.After}); !c.After.exists {
			delete(nodes, c.Path)
		}
	}
	outer := openOuterGit(r.workspace)
	if outer != nil && nodes[outer.head()] == nil { // the run began with another, and did not make all that is in this one
		outer.close()
		outer = nil
	}
	t, err := openTree(r.workspace, outer, private, nodes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer t.close()
	changes, err := t.look(ctx, b)
	if err == nil {
		changes, _, err = outer.withoutSiblings(b, changes)
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		info, err := t.lstat(c.Path)
		// Nor does a new folder's time say when it was made, and an undo removes only an empty one.
		if err != nil || !c.After.exists || !c.Before.exists && c.After.isDir() && !c.leftOut() && gitPart(c.Path) == "" {
			return false
		}
		if c.Path == file {
			return dirwatch.ChangeTime(info).After(end.Add(longestStall))
		}
		return dirwatch.ChangeTime(info).After(end)
	}), err
}

package checkpoint

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const endSuffix = ".end"

// EndLock returns a locked file for whatever ends the run's processes if this one dies. Processes outlive
// the heartbeat by a while, so that must hold the file open until they are gone, and then write to it.
// The result is nil for a nil Tracker, while the run is idle, and if there is no such lock to be had.
func (t *Tracker) EndLock() *os.File {
	if t == nil || t.store.shared != nil { // another machine could be paused with it
		return nil
	}
	h := &t.heartbeat
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.endLock == nil && h.timer != nil {
		h.endLock = lockShared(h.endPath)
	}
	return h.endLock
}

// awaitProcesses waits for those that a dead tracker left to be ended. The caller holds the run's lock.
func awaitProcesses(endPath string) {
	lock := flock.New(endPath, flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	patience, cancel := context.WithTimeout(context.Background(), longestStall)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		_ = os.Chtimes(endPath, time.Time{}, time.Now()) // they are still at work
	}
}

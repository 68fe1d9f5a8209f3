package workspace

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A session's runs share one scratch. These files in it say who needs it.
const (
	leaseFile  = "session.lock"
	userFile   = "session.run"    // the newest run to use it
	rescueFile = "session.rescue" // it may hold files that no checkpoint has
)

// HoldScratch keeps [RemoveScratch] from a scratch, in any process, until release is called.
func HoldScratch(stateDir, name string) (release func() error, err error) {
	dir := filepath.Join(Scratches(stateDir), name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, leaseFile))
	return lock.Close, lock.RLock()
}

// ScratchIsHeld reports whether a live session has a scratch.
func ScratchIsHeld(stateDir, name string) bool {
	path := filepath.Join(Scratches(stateDir), name, leaseFile)
	if !realpath.Exists(path) {
		return false
	}
	lock := flock.New(path)
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// SetScratchUser notes the run that needs a held scratch if the session dies.
func SetScratchUser(stateDir, name, run string) error {
	return os.WriteFile(filepath.Join(Scratches(stateDir), name, userFile), []byte(run), 0o600)
}

// ScratchUser returns the last run to have used a scratch.
func ScratchUser(stateDir, name string) (run string) {
	if user, _ := os.ReadFile(filepath.Join(Scratches(stateDir), name, userFile)); len(user) > 0 {
		return string(user)
	}
	return name
}

// PutOffRescue notes that a held scratch needs a [Rescue] before it is removed.
func PutOffRescue(stateDir, name string) error {
	return os.WriteFile(filepath.Join(Scratches(stateDir), name, rescueFile), nil, 0o600)
}

// RescueIsDue reports whether [PutOffRescue] was called.
func RescueIsDue(stateDir, name string) bool {
	return realpath.Exists(filepath.Join(Scratches(stateDir), name, rescueFile))
}

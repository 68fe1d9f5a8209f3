// Package folderlock has the writers of a folder take turns between checking a file and replacing it.
package folderlock

import (
	"errors"
	"math/rand/v2"
	"os"
	"sync"
	"time"
)

// ErrLocked reports a write that gave up waiting for another writer in its folder.
var ErrLocked = errors.New("another program keeps its folder locked")

// lockPatience bounds the wait, because any process that can open a folder can hold its lock.
const lockPatience = 5 * time.Second

// fallbackLock serves file systems that have no locks, and so holds only within this process.
var fallbackLock sync.Mutex

// Lock keeps out everyone else, in any process, who locks the folder.
// The kernel holds the lock, so it leaves no file behind and ends with its process.
func Lock(folder *os.Root) (unlock func(), err error) {
	giveUp := time.Now().Add(lockPatience)
	for pause := 100 * time.Microsecond; time.Now().Before(giveUp); pause = min(2*pause, 10*time.Millisecond) {
		unlock, err := tryLock(folder)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, ErrLocked) {
			fallbackLock.Lock()
			return fallbackLock.Unlock, nil
		}
		time.Sleep(rand.N(pause))
	}
	return nil, ErrLocked
}

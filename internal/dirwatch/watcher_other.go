//go:build !linux

package dirwatch

import "os"

// A Watcher can watch nothing on this system.
type Watcher struct{}

// NewWatcher returns nil.
func NewWatcher() *Watcher { return nil }

// Add reports that the folder is not watched.
func (*Watcher) Add(string) bool { return false }

// AddWithWrites reports that the folder is not watched.
func (*Watcher) AddWithWrites(string) bool { return false }

// AddOpen reports that the folder is not watched.
func (*Watcher) AddOpen(*os.File, string) bool { return false }

// Events returns none.
func (*Watcher) Events() (events []Event, complete bool) { return nil, true }

// Wait reports that there will be no events.
func (*Watcher) Wait() bool { return false }

// Close does nothing.
func (*Watcher) Close() {}

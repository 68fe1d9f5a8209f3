//go:build !linux

package checkpoint

import (
	"os"
	"time"
)

// A watcher is nil on this system, so every look is a scan.
type watcher struct{}

func newWatcher() *watcher                      { return nil }
func (*watcher) add(*os.File, string)           {}
func (*watcher) lose()                          {}
func (*watcher) dirty() (map[string]bool, bool) { return nil, false }
func (*watcher) close()                         {}

// bootTime is not known here.
func bootTime() time.Time { return time.Time{} }

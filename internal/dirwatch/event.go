// Package dirwatch learns where folders have changed without walking them. Unlike
// fsnotify, it can be asked for all that has happened up to now, which a guard needs.
package dirwatch

// An Op is what happened to a name in a folder.
type Op int

// The things that can happen. [Watcher.Add] does not report the last two.
const (
	Created Op = iota
	MovedIn
	Removed // or moved away
	ModeChanged
	Written
	Closed // after being open for writing
)

// An Event is one change in a watched folder.
type Event struct {
	Path string
	Op   Op
}

package journal

import "context"

// A Notice is news of a run. It is never stored, and may be lost. The zero
// Notice says that any run may have changed in a way that no other has told.
type Notice struct {
	RunID string `json:"run"`
	// Seq is that of a record that the run has committed.
	Seq int64 `json:"seq,omitempty"`
	// Signal says that the run has been sent one.
	Signal bool `json:"signal,omitempty"`
	// Live is something that follows record Seq and is not journaled, such as a piece of an answer.
	Live []byte `json:"live,omitempty"`
}

// A Watcher is a [Store] that says when to look at it, so that waiting for another
// process costs little. It is optional: a host asks any other store 20 times a second.
type Watcher interface {
	// Watch calls hear, which must not block, until stop is called. Each commit by any process is followed within
	// seconds by a zero Notice. If the store is a [Notifier], hear also gets what processes pass to Notify, in each one's order.
	Watch(hear func(Notice)) (stop func())
	// LastSeqs returns the LastSeq of those of the runs that exist.
	LastSeqs(ctx context.Context, runIDs ...string) (map[string]int64, error)
}

// A Notifier is a [Watcher] that carries notices among processes.
type Notifier interface {
	Watcher
	// Notify sends a notice to those who watch, in this process too. It never waits: it drops what it cannot keep up with.
	Notify(Notice)
}

package watch

import (
	"encoding/json"
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/journal"
)

// A delta is an event with no seq, as a notice carries it.
type delta struct {
	// Index counts from 0 after each journaled event, so that a follower can tell when one is lost.
	Index      int       `json:"index"`
	Event      api.Event `json:"event"`
	Unfinished string    `json:"unfinished,omitempty"`
}

// An Announcer tells other processes of one run's events. The zero value is ready.
type Announcer struct {
	mu     sync.Mutex
	seq    int64
	deltas int
}

// Announce never waits for the store. An event that has a Seq must be durable.
func (a *Announcer) Announce(store journal.Store, event *api.Event) {
	notifier, ok := store.(journal.Notifier)
	if !ok {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	var live []byte
	if event.Seq != 0 {
		a.seq, a.deltas = event.Seq, 0
	} else {
		live, _ = json.Marshal(delta{a.deltas, *event, event.Unfinished}) // a failure shows as a lost delta
		a.deltas++
	}
	notifier.Notify(journal.Notice{RunID: event.RunID, Seq: a.seq, Live: live})
}

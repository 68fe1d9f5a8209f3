// Package inbox brings a run what others send it: a stop, input or a signal.
package inbox

import (
	"slices"
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/journal"
)

// An Inbox holds the messages that have reached a run and are not in its journal yet.
type Inbox struct {
	stop    func()
	arrived chan struct{}

	mu       sync.Mutex
	seen     map[int64]bool // a message is delivered again until its commit
	keys     map[string]bool
	stops    []int64
	repeats  []int64 // their keys were used before
	messages []Message
}

// New returns an inbox that calls stop when the run is asked to stop.
func New(stop func()) *Inbox {
	return &Inbox{stop: stop, arrived: make(chan struct{}, 1), seen: map[int64]bool{}, keys: map[string]bool{}}
}

// Restore notes the keys of the messages that a stored run has taken. It comes before any Put.
func (b *Inbox) Restore(s *state.State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range s.MessageKeys {
		b.keys[key] = true
	}
}

// Put takes in a stored message, once.
func (b *Inbox) Put(stored journal.Signal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.seen[stored.ID] {
		return
	}
	b.seen[stored.ID] = true
	switch message, ok := decode(stored); {
	case !ok:
	case message.Stop:
		b.stops = append(b.stops, stored.ID)
		b.stop()
	case message.Key != "" && b.keys[message.Key]:
		b.repeats = append(b.repeats, stored.ID)
	default:
		b.messages, b.keys[message.Key] = append(b.messages, message), true
	}
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

// Arrived yields when the inbox may have something new.
func (b *Inbox) Arrived() <-chan struct{} { return b.arrived }

// StopAsked reports whether a stop has arrived.
func (b *Inbox) StopAsked() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.stops) > 0
}

// Find returns the oldest message that ends a wait, and leaves it there.
func (b *Inbox) Find(wait api.Wait) (Message, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if at := slices.IndexFunc(b.messages, func(m Message) bool { return m.Ends(wait) }); at >= 0 {
		return b.messages[at], true
	}
	return Message{}, false
}

// Take moves a message out of the inbox, as of the commit of the entry that tells of it.
func (b *Inbox) Take(message Message, entry *state.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages = slices.DeleteFunc(b.messages, func(m Message) bool { return m.id == message.id })
	message.handleIn(entry)
}

// DropRepeats has an entry's commit delete the messages that repeat a key.
func (b *Inbox) DropRepeats(entry *state.Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	entry.Handled, b.repeats = append(entry.Handled, b.repeats...), nil
}

// Drain is Take for all that is left at the end of the run, the stops too.
func (b *Inbox) Drain(entry *state.Entry) (unread []Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	unread, b.messages = b.messages, nil
	for _, message := range unread {
		message.handleIn(entry)
	}
	entry.Handled = append(entry.Handled, b.stops...)
	return unread
}

func (m Message) handleIn(entry *state.Entry) {
	if entry.Handled = append(entry.Handled, m.id); m.Key != "" {
		entry.MessageKeys = append(entry.MessageKeys, m.Key)
	}
}

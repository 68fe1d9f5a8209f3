// Package inbox brings a run what others send it, a stop or input, and lets its loop wait for input.
package inbox

import (
	"slices"
	"sync"
)

// An Inbox holds the signals that have reached a run and are not in its journal yet.
type Inbox struct {
	stop    func()
	arrived chan struct{}

	mu     sync.Mutex
	seen   map[int64]bool // a signal is delivered again until its commit
	stops  []int64
	inputs []string
	ids    []int64 // of the inputs
}

// New returns an inbox that calls stop when the run is asked to stop.
func New(stop func()) *Inbox {
	return &Inbox{stop: stop, arrived: make(chan struct{}, 1), seen: map[int64]bool{}}
}

func (b *Inbox) put(id int64, message Signal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.seen[id]:
		return
	case message.Stop:
		b.stops = append(b.stops, id)
		b.stop()
	default:
		b.inputs, b.ids = append(b.inputs, message.Input), append(b.ids, id)
	}
	b.seen[id] = true
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

// StopAsked reports whether a stop has arrived.
func (b *Inbox) StopAsked() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.stops) > 0
}

// take empties the inbox of input.
func (b *Inbox) take() (inputs []string, handled []int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	inputs, handled, b.inputs, b.ids = b.inputs, b.ids, nil, nil
	return inputs, handled
}

// Drain is take for the end of the run, which handles the stops as well.
func (b *Inbox) Drain() (inputs []string, handled []int64) {
	inputs, handled = b.take()
	b.mu.Lock()
	defer b.mu.Unlock()
	return inputs, slices.Concat(handled, b.stops)
}

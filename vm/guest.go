// Package vm runs untrusted WebAssembly guests, deterministically and within limits.
//
// A guest has no files, sockets or environment. All it can do is send a request
// and read the reply, through the imports of rssrun_v1 or its standard streams.
// Given the same seed, start time and replies, it sends the same requests.
package vm

import (
	"cmp"
	"context"
	"io"
	"iter"
	"time"
)

// Guest is everything that one run of a module can see and use.
type Guest struct {
	// Call answers one request, on the goroutine of Run. The request is valid
	// only during the call. An error stops the guest, and Run returns it.
	Call func(ctx context.Context, request []byte) (Reply, error)

	// Script is the standard input of a guest that imports rssrun_v1. See Split.
	Script []byte

	// Seed is the source of all the guest's randomness.
	Seed [32]byte

	// Start is the first reading of the guest's clocks. They move on by a small
	// step at each reading, by the length of a sleep, and up to each Reply.Time.
	Start time.Time

	// Sleep waits until the guest's waking time, on the goroutine of Run. That time may have
	// passed already. An error stops the guest, and Run returns it. With nil, no sleep waits.
	Sleep func(ctx context.Context, until time.Time) error

	// Log receives standard error, and standard output unless that carries the
	// requests. Output past MaxLog is dropped. Log may be nil.
	Log io.Writer

	// Measure, if set, hears the size of the guest's linear memory in bytes, before each Call and Sleep.
	Measure func(memory int64)

	Limits Limits
}

// Reply is the answer to one request.
type Reply struct {
	// Body is JSON, and must not change until the next call.
	Body []byte
	// Pieces, if set, takes the place of a Body that is too long to be worth a copy. It must
	// yield the same JSON each time. It may reuse a piece's memory for the next.
	Pieces iter.Seq[[]byte]
	// Time is when the reply was first given.
	Time time.Time
}

// Len returns the length of the reply's JSON.
func (r Reply) Len() (length int) {
	if r.Pieces == nil {
		return len(r.Body)
	}
	for piece := range r.Pieces {
		length += len(piece)
	}
	return length
}

// Bytes returns the reply's JSON whole.
func (r Reply) Bytes() []byte {
	if r.Pieces == nil {
		return r.Body
	}
	return r.appendTo(nil)
}

func (r Reply) appendTo(whole []byte) []byte {
	if r.Pieces == nil {
		return append(whole, r.Body...)
	}
	for piece := range r.Pieces {
		whole = append(whole, piece...)
	}
	return whole
}

// Limits bound one run. A zero field means its default.
type Limits struct {
	MaxMemory  int64         // bytes of linear memory
	MaxTime    time.Duration // computing time between two requests
	MaxSleep   time.Duration // sleep between two requests
	MaxRequest int           // bytes of one request
}

// The defaults of Limits.
const (
	DefaultMaxMemory  = 256 << 20
	DefaultMaxTime    = 10 * time.Second
	DefaultMaxSleep   = 24 * time.Hour
	DefaultMaxRequest = 16 << 20
)

// MaxLog bounds the bytes passed to Guest.Log.
const MaxLog = 1 << 20

func (l Limits) withDefaults() Limits {
	return Limits{
		MaxMemory:  cmp.Or(l.MaxMemory, DefaultMaxMemory),
		MaxTime:    cmp.Or(l.MaxTime, DefaultMaxTime),
		MaxSleep:   cmp.Or(l.MaxSleep, DefaultMaxSleep),
		MaxRequest: cmp.Or(l.MaxRequest, DefaultMaxRequest),
	}
}

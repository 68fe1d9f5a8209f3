package telemetry

import (
	"time"

	"github.com/rssrun/rssrun/host"
)

// A run that loses its lease stops here without a last event. What was kept for
// it is dropped after this long a silence.
const longestSilence = 24 * time.Hour

// inFlight holds something for each run that this process drives. Its user locks it.
type inFlight[T any] struct {
	runs  map[string]*tracked[T]
	swept time.Time
}

type tracked[T any] struct {
	state     T
	lastEvent time.Time
}

// get returns what is held for the event's run, if anything, and notes that the run is alive.
func (f *inFlight[T]) get(event host.Event) (state T, found bool) {
	run, found := f.runs[event.RunID]
	if !found {
		return state, false
	}
	run.lastEvent = event.Time
	return run.state, true
}

// add holds state for the event's run, and returns the runs that it has dropped for their silence.
func (f *inFlight[T]) add(event host.Event, state T) (lost []*tracked[T]) {
	if f.runs == nil {
		f.runs = map[string]*tracked[T]{}
	}
	f.runs[event.RunID] = &tracked[T]{state, event.Time}
	if event.Time.Sub(f.swept) < time.Hour {
		return nil
	}
	f.swept = event.Time
	for id, run := range f.runs {
		if event.Time.Sub(run.lastEvent) > longestSilence {
			lost = append(lost, run)
			delete(f.runs, id)
		}
	}
	return lost
}

// stops reports whether the event is the last of this process's turn at a run.
func stops(event host.Event) bool {
	return event.Type.Terminal() || event.Type == host.RunSuspended
}

package state

import (
	"time"

	"github.com/rssrun/rssrun/host/api"
)

// SleepKeyPrefix starts the key of a language's own sleep, which is no request.
const SleepKeyPrefix = "until "

// A Wait is one that has started, and not ended.
type Wait struct {
	api.Wait
	Key   string // see [Private]
	since time.Time
}

func (s *State) advanceWait(e *Entry) {
	switch {
	case e.Type == api.WaitStarted:
		s.Waiting = &Wait{*e.Wait, e.WaitKey, e.Time}
		return
	case e.Type != api.WaitEnded, e.Time.Sub(s.Waiting.since) >= time.Second:
		s.Wakes++
	}
	s.Waiting = nil
}

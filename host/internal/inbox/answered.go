package inbox

import (
	"context"
	"slices"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/journal"
)

// Answered reports whether a suspended run has got something to go on with by now: its wake
// time, a stop, the message that it waits for, or the same for one of its agents.
func Answered(ctx context.Context, store journal.Store, info api.Info, now time.Time) (bool, error) {
	last := info.Outcome
	if info.Status != journal.Suspended || last == nil {
		return false, nil
	}
	if !last.WakeAt.IsZero() && !last.WakeAt.After(now) {
		return true, nil
	}
	messages, err := Pending(ctx, store, info.ID)
	wait := OwnWait(last)
	if err != nil || slices.ContainsFunc(messages, func(m Message) bool { return m.Stop || m.Ends(wait) }) {
		return err == nil, err
	}
	if !WaitsWithChildren(last) {
		return false, nil
	}
	children, err := runlog.Reader{Store: store}.List(ctx, journal.Filter{Parent: info.ID})
	for _, child := range children {
		if child.ID == last.Child && child.Status.Ended() {
			return true, nil
		}
		if answered, err := Answered(ctx, store, child, now); answered || err != nil {
			return answered, err
		}
	}
	return false, err
}

// OwnWait returns what a suspended run's own loop waits for, rather than an agent's.
func OwnWait(suspension *api.Event) api.Wait {
	switch {
	case suspension.Child != "" || suspension.Error == nil:
		return api.Wait{}
	case suspension.Wait != nil:
		return *suspension.Wait
	default: // stored before suspensions had a Wait
		return api.Wait{Input: suspension.Error.Code == api.CodeInput}
	}
}

// WaitsWithChildren reports whether a run let all of its children come to rest before this
// suspension. Only then does it help a child to wake the run, which would do so again.
func WaitsWithChildren(suspension *api.Event) bool {
	return suspension.Error.IsWait() && (suspension.Child != "" || suspension.Wait != nil)
}

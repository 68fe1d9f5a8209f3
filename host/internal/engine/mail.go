package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/waketime"
	"github.com/rssrun/rssrun/journal"
)

// Answered reports whether a suspended run has something to go on with: see [inbox.Answered].
func (e *Engine) Answered(ctx context.Context, info api.Info) (bool, error) {
	return inbox.Answered(ctx, e.Store, info, e.Now())
}

// settleMail makes a driver's last entry account for every message that the store has
// accepted. An ending lists them as unread, and a suspension that one answers is due at once.
func (r *Run) settleMail(last *state.Entry, accepted []journal.Signal) {
	for _, stored := range accepted {
		r.inbox.Put(stored)
	}
	r.inbox.DropRepeats(last)
	if !last.Type.Terminal() {
		if _, answered := r.inbox.Find(inbox.OwnWait(&last.Event)); answered {
			last.WakeAt = waketime.Earliest(last.WakeAt, last.Time)
		}
		return
	}
	for _, message := range r.inbox.Drain(last) {
		if message.Name == "" {
			last.Unread = append(last.Unread, r.redactor.String(message.Input))
		} else {
			last.UnreadSignals = append(last.UnreadSignals, api.Signal{Name: r.redactor.String(message.Name), Value: inbox.RedactJSON(message.Value, r.redactor.String)})
		}
	}
}

func (r *Run) suspendAfter() time.Duration {
	return cmp.Or(r.with.SuspendAfter, api.DefaultSuspendAfter)
}

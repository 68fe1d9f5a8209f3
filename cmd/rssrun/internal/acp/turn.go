package acp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
)

// A turn is a live run, as the editor sees it.
type turn struct {
	host       *host.Host
	editor     *editor
	transcript *transcript
	run        *host.Run // set before any event is shown

	mu       sync.Mutex
	shown    int64         // the seq of the last event
	progress chan struct{} // closed and replaced when that grows
}

// A starter starts or resumes a run.
type starter func(context.Context, conversation.User) (*host.Run, error)

// follow starts a run and shows it, until it ends or is suspended. A loop that waits
// for input is suspended, since the user can only answer once the turn is over.
func (s *session) follow(ctx context.Context, start starter) (sdk.StopReason, error) {
	t := &turn{host: s.Host, editor: s.editor, transcript: s.newTranscript(), progress: make(chan struct{})}
	// The request also ends when the editor goes away, which must leave the run resumable.
	lasting := context.WithoutCancel(ctx)
	run, err := start(lasting, conversation.User{Approver: t.approveCall, NetworkApprover: t.approveHost})
	if err != nil {
		return "", err
	}
	t.run = run
	defer context.AfterFunc(ctx, func() {
		if !s.editor.isGone() {
			run.Stop()
		}
	})()
	showErr := t.show(lasting)
	if showErr != nil && !s.editor.isGone() {
		run.Stop()
	}
	outcome, err := s.Wait(run)
	t.transcript.close()
	if err = errors.Join(showErr, err); err != nil {
		return "", err
	}
	reason, err := stopReason(outcome, t.transcript.lastStop)
	if reason != sdk.StopReasonEndTurn && reason != sdk.StopReasonCancelled && err == nil {
		s.editor.notify(sdk.NoticeSeverityWarning, outcome.Error.Message) // it names the limit, and how to raise it
	}
	return reason, err
}

func (t *turn) show(ctx context.Context) error {
	for event, err := range t.run.Events(ctx) {
		if err != nil {
			return err
		}
		t.transcript.show(event)
		if event.Seq != 0 {
			t.mu.Lock()
			close(t.progress)
			t.shown, t.progress = event.Seq, make(chan struct{})
			t.mu.Unlock()
		}
	}
	return nil
}

// catchUp returns once the editor has all that led to a question.
func (t *turn) catchUp(ctx context.Context) error {
	if err := t.await(ctx, 1); err != nil {
		return err
	}
	info, err := t.host.Info(ctx, t.run.ID())
	if err != nil {
		return err
	}
	return t.await(ctx, info.LastSeq)
}

func (t *turn) await(ctx context.Context, seq int64) error {
	for {
		t.mu.Lock()
		shown, progress := t.shown, t.progress
		t.mu.Unlock()
		if shown >= seq {
			return nil
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

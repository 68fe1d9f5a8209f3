package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/vm"
)

// A Move tries a new program on the journal of a run that has not ended.
type Move struct {
	Entries  []*state.Entry
	To       *programcache.Program
	From     func() (*programcache.Program, error) // the run's own, which is loaded only if a request differs
	View     View
	Redactor *redact.Redactor
}

// Check returns the run.moved entry after which the run needs only the new program, or an [*api.Divergence].
// The program must also repeat a request that was under way, since what the host has begun belongs to that one.
func (m Move) Check(ctx context.Context) (*state.Entry, error) {
	final, err := state.Fold(m.Entries)
	if err != nil {
		return nil, err
	}
	original := sync.OnceValue(func() (requests []string) {
		if own, err := m.From(); err == nil {
			next, _ := m.catchUp(ctx, final, own, nil, collect(&requests))
			if next != nil {
				requests = append(requests, string(next))
			}
		}
		return requests
	})
	moved := &state.Entry{Event: api.Event{Type: api.RunMoved, Program: m.To.Digest, Name: m.To.Name}}
	moved.Respelled = map[int][]byte{}
	repeats := func(index int, request []byte) bool {
		return index < len(original()) && sameJSON([]byte(original()[index]), request)
	}
	var printed byteCount
	log, steps := m.Redactor.Writer(&printed), 0
	next, stopped := m.catchUp(ctx, final, m.To, log, func(index int, digest, request []byte) bool {
		if !sameBytes(index, digest, request) {
			if !repeats(index, request) {
				return false
			}
			moved.Respelled[index] = state.Digest(request)
		}
		steps++
		return true
	})
	_ = log.Flush() // a count cannot fail
	moved.LogBytes = int(printed)

	begun, unanswered := underWay(m.Entries)
	divergence, diverged := errors.AsType[*api.Divergence](stopped)
	trap, faulted := errors.AsType[*vm.Fault](stopped)
	switch {
	case diverged:
	case faulted:
		divergence = &api.Divergence{Step: steps + 1, Got: failedWith(string(trap.Kind)) + "\n" + trap.Message + "\n" + trap.Log}
	case stopped != nil:
		return nil, stopped
	case !begun:
		return moved, nil
	case next == nil:
		divergence = &api.Divergence{Step: steps + 1, Got: returned}
	case sameBytes(steps, unanswered, next) || repeats(steps, next):
		moved.Unanswered = state.Digest(next)
		return moved, nil
	default:
		divergence = &api.Divergence{Step: steps + 1, Got: string(next)}
	}
	if divergence.Want = wantedAt(divergence.Step, original()); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, divergence
}

// catchUp feeds a program every step. It returns the request that follows them, or nil if the loop returns there.
func (m Move) catchUp(ctx context.Context, final *state.State, program *programcache.Program, log io.Writer, matches matcher) (next []byte, err error) {
	past := NewPast(m.Entries, m.View)
	guest := Guest(final, func(_ context.Context, request []byte) (vm.Reply, error) {
		if past.Remains() {
			return past.answer(request, matches)
		}
		next = append([]byte{}, request...)
		return vm.Reply{}, errReplayed
	})
	guest.Log, guest.Sleep = log, past.refuseLongerSleep
	switch err := program.Run(ctx, guest); {
	case errors.Is(err, errReplayed):
		return next, nil
	case err == nil && past.Remains():
		return nil, &api.Divergence{Step: past.next + 1, Got: returned}
	default:
		return nil, err
	}
}

// refuseLongerSleep is a [vm.Guest.Sleep] that allows no sleep beyond the time of the next step. A guest's
// clock never goes back, so it would stay ahead for the rest of the run, and make later timers late.
func (p *Past) refuseLongerSleep(_ context.Context, until time.Time) error {
	const leeway = time.Second // for a machine's clock that was set back
	if !p.Remains() {
		return nil
	}
	if excess := until.Sub(time.UnixMicro(p.steps[p.next].Time)); excess > leeway {
		return &api.Divergence{Step: p.next + 1, Got: fmt.Sprintf("(the loop sleeps until %v after this step was done)", excess.Round(time.Second))}
	}
	return nil
}

// underWay reports whether the host had begun on a request after the last step. A crash leaves no digest of it.
func underWay(entries []*state.Entry) (begun bool, digest []byte) {
	var answered int64
	for _, e := range entries {
		if len(e.Steps) > 0 {
			answered = e.Steps[len(e.Steps)-1].After
		}
	}
	for _, e := range entries[min(max(answered, 0), int64(len(entries))):] {
		if e.Unanswered != nil {
			begun, digest = true, e.Unanswered
		}
		begun = begun || servesRequest(e)
	}
	return begun, digest
}

func servesRequest(e *state.Entry) bool {
	switch e.Type {
	case api.GuestLog, api.GuestCheckpoint, api.WaitEnded:
		return false
	case api.WaitStarted:
		return !strings.HasPrefix(e.WaitKey, state.SleepKeyPrefix)
	}
	return !strings.HasPrefix(string(e.Type), "run.")
}

// Carry returns the run.moved entry that gives a fork the program to which its run went in the later
// entries. Entries are those that the fork copies, which that program is known to repeat.
func (m Move) Carry(ctx context.Context, later []*state.Entry) (*state.Entry, error) {
	moved := &state.Entry{Event: api.Event{Type: api.RunMoved}, Private: state.Private{Respelled: map[int][]byte{}}}
	for _, e := range later {
		if e.Type == api.RunMoved {
			moved.Program, moved.Name = e.Program, e.Name
			maps.Copy(moved.Respelled, e.Respelled)
		}
	}
	final, err := state.Fold(m.Entries)
	if err != nil {
		return nil, err
	}
	m.Entries = append(slices.Clip(m.Entries), moved)
	var printed byteCount
	log := m.Redactor.Writer(&printed)
	_, _ = m.catchUp(ctx, final, m.To, log, sameBytes) // only to measure its log; the fork meets any failure itself
	_ = log.Flush()
	moved.LogBytes = int(printed)
	return moved, context.Cause(ctx)
}

type byteCount int

func (c *byteCount) Write(text []byte) (int, error) {
	*c += byteCount(len(text))
	return len(text), nil
}

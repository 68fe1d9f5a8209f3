// Package replay plays a run's journal back to a guest, for a resume or a replay, and
// reads and writes exports. Nothing here has an effect.
package replay

import (
	"bytes"
	"context"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/vm"
)

// A View computes a reply that follows from the state alone, and that the journal therefore lacks.
type View func(s *state.State, request []byte) ([]byte, error)

// A Past feeds a fresh guest the replies that its run has already had, with no effects. A nil one has none.
type Past struct {
	steps  []state.Step
	prompt string
	next   int
	view   View
	// then follows the entries step by step, for the view.
	then    *state.State
	entries []*state.Entry
}

// NewPast takes entries that [state.Fold] has accepted.
func NewPast(entries []*state.Entry, view View) *Past {
	p := &Past{view: view, then: state.New(), entries: entries, prompt: entries[0].Prompt}
	for _, e := range entries {
		p.steps = append(p.steps, e.Steps...)
		for index, digest := range e.Respelled {
			if 0 <= index && index < len(p.steps) { // a fork has fewer steps than its run
				p.steps[index].Digest = digest
			}
		}
	}
	return p
}

// Remains reports whether the guest has yet to catch up.
func (p *Past) Remains() bool { return p != nil && p.next < len(p.steps) }

// Answer gives the next stored reply, or an [*api.Divergence] if that was for another request.
func (p *Past) Answer(request []byte) (vm.Reply, error) { return p.answer(request, sameBytes) }

// A matcher says whether a request is the one that a step, counted from 0, was stored for.
type matcher func(index int, digest, request []byte) bool

func sameBytes(_ int, digest, request []byte) bool { return bytes.Equal(digest, state.Digest(request)) }

func (p *Past) answer(request []byte, matches matcher) (vm.Reply, error) {
	stored := p.steps[p.next]
	if !matches(p.next, stored.Digest, request) {
		return vm.Reply{}, &api.Divergence{Step: p.next + 1, Got: string(request)}
	}
	p.next++
	body, err := []byte(stored.Reply), error(nil)
	if body == nil {
		for p.then.Seq < min(stored.After, int64(len(p.entries))) {
			p.then.Apply(p.entries[p.then.Seq])
		}
		body, err = p.view(p.then, request)
	}
	if !p.Remains() {
		p.steps, p.then, p.entries = p.steps[:0:0], nil, nil
	}
	return vm.Reply{Body: body, Pieces: stored.Pieces(p.prompt), Time: time.UnixMicro(stored.Time).UTC()}, err
}

// Guest describes the world that a run's loop sees, which is the same each time that it starts.
func Guest(s *state.State, call func(context.Context, []byte) (vm.Reply, error)) vm.Guest {
	limits := s.Settings.Limits
	return vm.Guest{
		Call:   call,
		Seed:   [32]byte(s.Setup.Seed),
		Start:  s.Started,
		Limits: vm.Limits{MaxMemory: limits.MaxMemory, MaxTime: limits.MaxGuestTime, MaxSleep: s.Setup.MaxSleep},
	}
}

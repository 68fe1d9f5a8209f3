package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/waketime"
	"github.com/rssrun/rssrun/journal"
)

const orOptional = "; if that is right, give it optional = true"

// A cue is what signals, messages and approvals share. At counts from the start of the run.
type cue struct {
	At       config.Duration `toml:"at"`
	Optional bool            `toml:"optional"`
}

func (c cue) parse() error {
	if c.At.Duration < 0 {
		return errors.New("at cannot be negative; it counts from the start of the run")
	}
	return nil
}

// A signal is a [[signal]].
type signal struct {
	cue
	Name  string `toml:"name"`
	Value any    `toml:"value"`
	Agent string `toml:"agent"`

	value json.RawMessage
}

func (s *signal) parse() (err error) {
	if strings.TrimSpace(s.Name) == "" {
		return errors.New("name is missing; say which signal to send")
	}
	s.value, err = asJSON("value", s.Value)
	return cmp.Or(err, s.cue.parse())
}

// A message is a [[message]]: input that is sent whether or not the loop waits for it.
type message struct {
	cue
	Text  string `toml:"text"`
	Agent string `toml:"agent"`
}

func (m *message) parse() error {
	if strings.TrimSpace(m.Text) == "" {
		return errors.New("text is missing; say what to send")
	}
	return m.cue.parse()
}

// An approval is an [[approval]].
type approval struct {
	cue
	Expect   string `toml:"expect"`
	Decision string `toml:"decision"`
	Reason   string `toml:"reason"`
}

func (a *approval) parse() error {
	switch {
	case a.Decision != "approve" && a.Decision != "deny":
		return fmt.Errorf(`decision is %q, but must be "approve" or "deny"`, a.Decision)
	case a.Decision == "approve" && a.Reason != "":
		return errors.New(`a reason goes only with decision = "deny"`)
	}
	return a.cue.parse()
}

// A letter is a signal or, with no name, a message, on its way.
type letter struct {
	cue
	label, agent, name, text string
	value                    json.RawMessage
	sent, taken              bool
}

// people play those round a run: they send signals and input, and answer approvals.
type people struct {
	clock     *clock
	approvals []approval

	mu       sync.Mutex
	letters  []*letter // by time
	replies  []string
	answered []bool
	agents   map[string]string // by run id, names such as "a1/a2"
	// nextAnswer is the soonest time of an approval that was asked for before it was due.
	nextAnswer time.Time
}

func newPeople(s *scenario, clock *clock) *people {
	p := &people{clock: clock, approvals: s.Approvals, answered: make([]bool, len(s.Approvals)), replies: s.Replies, agents: map[string]string{}}
	for i, each := range s.Signals {
		p.letters = append(p.letters, &letter{cue: each.cue, label: fmt.Sprintf("signal %d, %q,", i+1, each.Name), agent: each.Agent, name: each.Name, value: each.value})
	}
	for i, each := range s.Messages {
		p.letters = append(p.letters, &letter{cue: each.cue, label: fmt.Sprintf("message %d", i+1), agent: each.Agent, text: each.Text})
	}
	slices.SortStableFunc(p.letters, func(a, b *letter) int { return cmp.Compare(a.At.Duration, b.At.Duration) })
	return p
}

// observe learns the agents' ids, and what their loops have taken.
func (p *people) observe(event host.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	agent := p.agents[event.RunID]
	switch event.Type {
	case host.AgentSpawned:
		p.agents[event.Child] = strings.TrimPrefix(agent+"/"+event.Agent, "/")
	case host.SignalReceived, host.InputReceived:
		if at := slices.IndexFunc(p.letters, func(l *letter) bool { return l.sent && !l.taken && l.agent == agent && l.name == event.Name }); at >= 0 {
			p.letters[at].taken = true
		}
	}
}

// send sends what is due, while nothing drives the run. It returns when the next letter is due, or zero.
func (p *people) send(ctx context.Context, h *host.Host, top string) (next time.Time, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := map[string]string{"": top}
	for id, agent := range p.agents {
		ids[agent] = id
	}
	for _, l := range p.letters {
		if due := p.clock.after(l.At.Duration); due.After(p.clock.now()) {
			return due, nil
		}
		id, spawned := ids[l.agent]
		switch {
		case l.sent || !spawned:
			continue
		case l.name == "":
			err = h.Send(ctx, id, l.text)
		default:
			err = h.Signal(ctx, id, l.name, l.value)
		}
		if l.sent = err == nil; !l.sent && !errors.Is(err, journal.ErrEnded) && !errors.Is(err, journal.ErrNotFound) {
			return next, fmt.Errorf("%s cannot be sent: %w", l.label, err)
		}
	}
	return next, nil
}

// decide is the run's approver. With no decision, the run is suspended.
func (p *people) decide(_ context.Context, request host.Event) (host.Decision, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shown := strings.Join([]string{request.Name, request.Summary, request.Arguments, request.Diff, string(request.Value)}, "\n")
	for i, a := range p.approvals {
		if p.answered[i] || !strings.Contains(shown, a.Expect) {
			continue
		}
		if due := p.clock.after(a.At.Duration); due.After(p.clock.now()) {
			p.nextAnswer = waketime.Earliest(p.nextAnswer, due)
			break
		}
		if p.answered[i] = true; a.Decision == "approve" {
			return host.ApproveOnce, nil
		}
		return host.RefuseBecause(a.Reason), nil
	}
	return "", nil
}

// reply is the run's prompter.
func (p *people) reply(context.Context) (reply string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.replies) == 0 {
		return "", errors.New("the scenario has no more replies")
	}
	reply, p.replies = p.replies[0], p.replies[1:]
	return reply, nil
}

func (p *people) unplayed() (failures []error) {
	for _, l := range p.letters {
		switch {
		case l.taken || l.Optional:
		case l.sent:
			failures = append(failures, fmt.Errorf("%s was sent, but the loop never took it%s", l.label, orOptional))
		case p.clock.after(l.At.Duration).After(p.clock.now()):
			failures = append(failures, fmt.Errorf("%s is for %s, but the run stopped at %s%s", l.label, l.At, p.clock.elapsed(), orOptional))
		case l.agent == "":
			failures = append(failures, fmt.Errorf("%s was not sent, as the loop did not wait after %s%s", l.label, l.At, orOptional))
		default:
			failures = append(failures, fmt.Errorf("%s was not sent, as no agent %q waited; they are named a1, a2 and so on%s", l.label, l.agent, orOptional))
		}
	}
	for i, a := range p.approvals {
		if !p.answered[i] && !a.Optional {
			failures = append(failures, fmt.Errorf("approval %d answered nothing%s", i+1, orOptional))
		}
	}
	return failures
}

// Package budget holds a run and all its descendants to their limits while they spend side by side.
// Nothing here is stored: a resume counts again from the journals.
package budget

import (
	"sync"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
)

// An Account is one run's spending, which counts against its ancestors too. It is safe for concurrent use.
type Account struct {
	*family
	parent   *Account
	children map[string]*Account

	limit    state.Allowance // zero or less is no limit
	used     state.Allowance // by the run, and the children that it has collected
	held     state.Allowance // for its model calls that are under way
	setAside state.Allowance // of the parent's budgets, for this run alone
}

// A family is what the accounts of one tree share.
type family struct {
	mu       sync.Mutex
	released chan struct{} // made by a call that waits for a hold to end
}

// New returns the account of a top run.
func New() *Account { return &Account{family: &family{}} }

// Open adds the account of a child.
func (a *Account) Open(name string, spec *state.ChildSpec) *Account {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.children == nil {
		a.children = map[string]*Account{}
	}
	if a.children[name] == nil {
		a.children[name] = &Account{family: a.family, parent: a}
		if !spec.Shared {
			a.children[name].setAside = spec.Allowance
		}
	}
	return a.children[name]
}

// Update takes in a run's limits and what it has used. The accounts of the children that
// it has collected go at the same moment, so that their use never counts twice.
func (a *Account) Update(s *state.State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	limits := s.Settings.Limits
	a.limit = state.Allowance{Turns: limits.MaxTurns, ToolCalls: limits.MaxToolCalls, Tokens: limits.MaxTokens, Cost: limits.MaxCost}
	a.used = a.used.Max(s.Used()) // a tool call is claimed before the state counts it
	for _, c := range s.Collected {
		delete(a.children, c.Name)
	}
}

// A view says what counts besides what has been used.
type view struct{ held, setAside bool }

func (a *Account) total(v view) state.Allowance {
	total := a.used
	if v.held {
		total = total.Plus(a.held)
	}
	for _, child := range a.children {
		if v.setAside {
			total = total.Plus(child.total(v).Max(child.setAside))
		} else {
			total = total.Plus(child.total(v))
		}
	}
	return total
}

// Committed is what the run and its descendants have used, or have had set aside.
func (a *Account) Committed() state.Allowance {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.total(view{setAside: true})
}

// CostShare is how much of the tightest cost budget will be gone after a further cost.
func (a *Account) CostShare(cost float64) (share float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for at := a; at != nil; at = at.parent {
		if at.limit.Cost > 0 {
			share = max(share, (at.total(view{setAside: at == a}).Cost+cost)/at.limit.Cost)
		}
	}
	return share
}

// Check returns the ending of a run that cannot afford something, whatever the calls under way come to.
func (a *Account) Check(need state.Allowance) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.check(need, false)
}

// check goes up the tree twice. What is set aside for a run is out of the others' reach, but
// is no licence to pass an ancestor's limit, which a sibling's last answer may have reached.
func (a *Account) check(need state.Allowance, withHeld bool) error {
	for _, v := range []view{{withHeld, true}, {withHeld, false}} {
		for at, more, who := a, need, "the run"; at != nil; at, who = at.parent, "the run's parent" {
			total := at.total(v)
			if cause := shortfall(who, total, more, at.limit); cause != nil {
				return fault.Fail(cause)
			}
			if v.setAside {
				more = total.Plus(more).Max(at.setAside).Minus(total.Max(at.setAside))
			}
		}
	}
	return nil
}

func shortfall(who string, used, need, limit state.Allowance) *api.Error {
	switch {
	case passes(used.Turns, need.Turns, limit.Turns):
		return fault.New(api.CodeMaxTurns, "%s used all %d of its turns", who, limit.Turns)
	case passes(used.ToolCalls, need.ToolCalls, limit.ToolCalls):
		return fault.New(api.CodeMaxToolCalls, "%s used all %d of its tool calls", who, limit.ToolCalls)
	case passes(used.Tokens, need.Tokens, limit.Tokens):
		return fault.New(api.CodeMaxTokens, "%s has used %d of its %d tokens, and the next call needs about %d", who, used.Tokens, limit.Tokens, need.Tokens)
	case passes(used.Cost, need.Cost, limit.Cost):
		return fault.New(api.CodeMaxCost, "%s has cost %.4g of its %.4g, and the next call would pass that", who, used.Cost, limit.Cost)
	}
	return nil
}

func passes[T int | float64](used, need, limit T) bool {
	return limit > 0 && need > 0 && used+need > limit
}

// Hold keeps the most that a model call can use from everyone else, until [Account.Release]. The call goes ahead if
// what it needs at least would fit even after the worst of those under way. If only they are in its
// way, nothing is held, and the channel closes when it is time to ask again.
func (a *Account) Hold(least, most state.Allowance) (retry <-chan struct{}, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.check(least, true) == nil {
		a.held = a.held.Plus(most)
		return nil, nil
	}
	if err := a.check(least, false); err != nil {
		return nil, err
	}
	if a.released == nil {
		a.released = make(chan struct{})
	}
	return a.released, nil
}

// Release ends a hold. What the call really used must have come in by [Account.Update].
func (a *Account) Release(most state.Allowance) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held = a.held.Minus(most); a.held.Turns == 0 {
		a.held = state.Allowance{} // or a rounding error in the cost would be waited for
	}
	if a.released != nil {
		close(a.released)
		a.released = nil
	}
}

// ClaimToolCalls raises the run's count of tool calls to a total, or returns its ending.
func (a *Account) ClaimToolCalls(total int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	more := state.Allowance{ToolCalls: max(total-a.used.ToolCalls, 0)}
	err := a.check(more, false)
	if err == nil {
		a.used = a.used.Plus(more)
	}
	return err
}

package journal

import (
	"context"
	"time"
)

// A Hold sets money aside for a model call that is under way.
type Hold struct {
	ID    string
	Owner string
	// Day is the midnight, in UTC, that starts the day to which the call is charged.
	Day time.Time
	// Least and Most bound the call's cost.
	Least, Most float64
	// Until is when the hold lapses, as after a crash. The call then counts as having cost Least.
	Until time.Time
}

// A Ledger is a [Store] that counts what each owner spends, apart from their runs, so that
// removing a run gives nothing back. It is optional, but a server's cost quotas need one.
type Ledger interface {
	// Hold stores a hold, or sets the Until of the one with that ID.
	Hold(ctx context.Context, hold Hold) error
	// Settle replaces a hold with what its call has cost. It does nothing if there is no such hold.
	Settle(ctx context.Context, holdID string, cost float64) error
	// Spent returns what an owner has spent from a day on, and the most that their calls under way can add.
	Spent(ctx context.Context, owner string, since time.Time) (spent, held float64, err error)
}

package journaltest

import (
	"fmt"
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func anEndingSeesEveryAcceptedSignal(t *testing.T, open func() journal.Store) {
	driver, other, ctx := open(), open(), t.Context()
	lease := create(t, driver, "a")
	expect(t, other.Signal(ctx, "a", []byte("early")), nil)
	late := make(chan error, 1)
	last, seen := batch(2, 2), 0
	last.Revise = func(unhandled []journal.Signal) (journal.Batch, error) {
		go func() { late <- other.Signal(ctx, "a", []byte("late")) }()
		revised := batch(2, 2)
		revised.Status, seen = journal.Completed, len(unhandled)
		for _, signal := range unhandled {
			revised.Handled = append(revised.Handled, signal.ID)
		}
		return revised, nil
	}
	expect(t, driver.Append(ctx, lease, last), nil)
	if seen != 1 {
		t.Fatalf("Revise got %d signals, and not the one that was stored", seen)
	}
	expect(t, <-late, journal.ErrEnded)
	left, err := other.Signals(ctx, "a")
	same(t, fmt.Sprint(len(left), err), "0 <nil>")
}

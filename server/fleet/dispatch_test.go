package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
)

// submit queues so many runs, whose ids start with their owner's name.
func submit(t *testing.T, f *Fleet, owner string, runs int) {
	for i := range runs {
		id := fmt.Sprint(owner, i)
		store(t, f, journal.Run{ID: id, Owner: owner}, journal.Batch{Status: journal.Queued})
		check(t, f.Enqueue(t.Context(), id))
	}
}

func TestOwnersTakeTurns(t *testing.T) {
	t.Parallel()
	f := join(t, pgtest.Database(t))
	f.options.Concurrency = 1
	submit(t, f, "ann", 8)
	submit(t, f, "bob", 3)
	submit(t, f, "cat", 1)
	driven := make(chan string, 12)
	work(t, f, func(ctx context.Context, id string) error {
		driven <- id
		return complete(ctx, f, id)
	})
	var order []string
	for range cap(driven) {
		order = append(order, <-driven)
	}
	if want := strings.Fields("ann0 bob0 cat0 ann1 bob1 ann2 bob2 ann3 ann4 ann5 ann6 ann7"); !slices.Equal(order, want) {
		t.Errorf("got %s, want %s", order, want)
	}
}

func TestAnOwnersLimitHoldsAcrossNodesAndKeepsNoOneElseWaiting(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	nodes := []*Fleet{join(t, url), join(t, url)}
	for _, f := range nodes {
		f.LimitRuns(2, map[string]int{"bob": 0})
	}
	submit(t, nodes[0], "ann", 6)
	addJob(t, nodes[0], "ann4") // as the first release would have
	addJob(t, nodes[0], "ann5")
	submit(t, nodes[1], "bob", 5)

	var mu sync.Mutex
	var underWay, most int
	var bobs sync.WaitGroup
	bobs.Add(5)
	for _, f := range nodes {
		work(t, f, func(ctx context.Context, id string) error {
			change := func(by int) {
				mu.Lock()
				defer mu.Unlock()
				underWay += by
				most = max(most, underWay)
			}
			if strings.HasPrefix(id, "bob") {
				bobs.Done()
			} else {
				change(1)
				defer change(-1)
			}
			bobs.Wait() // so all of bob's are under way at once
			return complete(ctx, f, id)
		})
	}
	await(t, "every run to end", func() bool { return count(t, url, `runs WHERE status = 'completed'`) == 11 })
	mu.Lock()
	defer mu.Unlock()
	if most > 2 {
		t.Errorf("ann had %d runs under way", most)
	}
}

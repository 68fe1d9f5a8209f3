package journaltest

import (
	"testing"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// A schedule is a store that is a [journal.Scheduler], under test.
type schedule struct {
	journal.Store
	journal.Scheduler
	t *testing.T
}

func ifScheduler(check func(schedule)) func(*testing.T, func() journal.Store) {
	return func(t *testing.T, open func() journal.Store) {
		store := open()
		scheduler, ok := store.(journal.Scheduler)
		if !ok {
			t.Skip("the store is not a journal.Scheduler, which is optional")
		}
		expect(t, store.PutBlob(t.Context(), "digest", func() ([]byte, error) { return []byte("wasm"), nil }), nil)
		check(schedule{store, scheduler, t})
	}
}

// add stores a run that nothing drives.
func (s schedule) add(run journal.Run, status journal.Status, wake time.Time) {
	first := batch(1, 1)
	run.Program, first.Status, first.Wake = "digest", status, wake
	lease, err := s.Create(s.t.Context(), run, first)
	expect(s.t, err, nil)
	expect(s.t, s.Release(s.t.Context(), lease), nil)
}

// move appends a batch to a run, as a driver would that then leaves.
func (s schedule) move(id string, status journal.Status, wake time.Time) {
	lease, err := s.Claim(s.t.Context(), id)
	expect(s.t, err, nil)
	seq := s.read(id).LastSeq + 1
	next := batch(seq, seq)
	next.Status, next.Wake = status, wake
	expect(s.t, s.Append(s.t.Context(), lease, next), nil)
	expect(s.t, s.Release(s.t.Context(), lease), nil)
}

func (s schedule) read(id string) journal.Run {
	run, err := s.Run(s.t.Context(), id)
	expect(s.t, err, nil)
	return run
}

func (s schedule) dismiss(seen journal.Run) { expect(s.t, s.Dismiss(s.t.Context(), seen), nil) }

func (s schedule) expectDue(want string) (next time.Time) {
	s.t.Helper()
	runs, next, err := s.Due(s.t.Context())
	expect(s.t, err, nil)
	var ids []string
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	same(s.t, ids, want)
	return next
}

func aRunIsDueUntilItIsDismissed(s schedule) {
	var never time.Time
	tomorrow := time.Now().Add(24 * time.Hour).Truncate(time.Millisecond)
	s.add(journal.Run{ID: "queued", Owner: "ann"}, journal.Queued, never)
	s.add(journal.Run{ID: "crashed", Owner: "ann"}, journal.Running, never)
	s.add(journal.Run{ID: "overdue", Owner: "ann"}, journal.Suspended, time.Now().Add(-time.Hour))
	s.add(journal.Run{ID: "later", Owner: "ann"}, journal.Suspended, tomorrow.AddDate(1, 0, 0))
	s.add(journal.Run{ID: "asleep", Owner: "ann"}, journal.Suspended, tomorrow)
	s.add(journal.Run{ID: "waiting", Owner: "ann"}, journal.Suspended, never)
	s.add(journal.Run{ID: "ended", Owner: "ann"}, journal.Completed, never)
	s.add(journal.Run{ID: "unowned"}, journal.Queued, never)
	s.add(journal.Run{ID: "child", Owner: "ann", Parent: "waiting"}, journal.Running, never)
	s.add(journal.Run{ID: "held", Owner: "ann"}, journal.Running, never)
	_, err := s.Claim(s.t.Context(), "held")
	expect(s.t, err, nil)
	s.expectDue("[queued crashed overdue later asleep waiting]")

	for _, id := range []string{"queued", "crashed", "overdue", "later", "asleep", "waiting"} {
		s.dismiss(s.read(id))
	}
	next := s.expectDue("[queued crashed overdue]")
	same(s.t, []bool{next.Equal(tomorrow), s.read("asleep").Wake.Equal(tomorrow), s.read("waiting").Wake.IsZero()}, "[true true true]")

	s.move("asleep", journal.Running, never)
	s.move("later", journal.Cancelled, never)
	next = s.expectDue("[queued crashed overdue asleep]")
	same(s.t, []bool{next.IsZero(), s.read("asleep").Wake.IsZero()}, "[true true]")
}

func noDismissalHidesWhatCameSince(s schedule) {
	var never time.Time
	s.add(journal.Run{ID: "top", Owner: "ann"}, journal.Suspended, never)
	s.add(journal.Run{ID: "child", Owner: "ann", Parent: "top"}, journal.Suspended, never)
	s.add(journal.Run{ID: "grandchild", Owner: "ann", Parent: "child"}, journal.Suspended, never)
	for _, change := range []func(){
		func() { expect(s.t, s.Signal(s.t.Context(), "top", []byte("hello")), nil) },
		func() { expect(s.t, s.Signal(s.t.Context(), "grandchild", []byte("hello")), nil) },
		func() { s.move("top", journal.Suspended, never) },
	} {
		seen := s.read("top")
		s.dismiss(seen)
		s.expectDue("[]") // though it has unhandled signals
		change()
		s.dismiss(seen)
		s.expectDue("[top]")
	}
}

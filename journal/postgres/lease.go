package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/journal"
)

const (
	// leaseTerm is how long a lease lasts past its last renewal, by the database's clock.
	leaseTerm = 20 * time.Second
	// beats divides a term. A process renews on each beat, and gives a lease up
	// one beat early, to end the run's processes before another can claim it.
	beats = 10
	// claimTimeout outlasts a driver that is just letting go.
	claimTimeout = 250 * time.Millisecond
)

// leased selects run $1 while token $2 is its live lease.
const leased = `id = $1 AND token = $2 AND lease_until > now()`

var errLapsed = fmt.Errorf("its lease lapsed, so %w or soon will", journal.ErrFenced)

// A heldLease is this process's side of a lease.
type heldLease struct {
	lease  journal.Lease
	ctx    context.Context
	end    context.CancelCauseFunc
	until  time.Time // guarded by the store's mu
	expiry *time.Timer
}

// Claim implements [journal.Store].
func (s *Store) Claim(ctx context.Context, runID string) (journal.Lease, error) {
	claim := rand.Text()
	for began := time.Now(); ; time.Sleep(claimTimeout / 5) {
		lease := journal.Lease{RunID: runID}
		var asked time.Time
		err := s.retry(ctx, func(ctx context.Context, _ bool) error {
			asked = time.Now()
			return s.pool.QueryRow(ctx, `
				WITH claimed AS (
					UPDATE runs SET token = token + (claim <> $2)::int, claim = $2, lease_until = now() + $3
					WHERE id = $1 AND (lease_until < now() OR claim = $2) RETURNING token)
				SELECT coalesce((SELECT token FROM claimed), 0) FROM runs WHERE id = $1`, runID, claim, s.term).Scan(&lease.Token)
		})
		switch {
		case err != nil:
			return journal.Lease{}, err
		case lease.Token != 0:
			s.keep(lease, asked)
			return lease, nil
		case time.Since(began) > claimTimeout:
			return journal.Lease{}, journal.ErrHeld
		}
	}
}

// keep starts to renew a lease that the database granted some time after asked.
func (s *Store) keep(lease journal.Lease, asked time.Time) {
	held := &heldLease{lease: lease}
	held.ctx, held.end = context.WithCancelCause(context.Background())
	held.expiry = time.AfterFunc(s.term, func() { held.end(errLapsed) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.leases[lease.RunID]; old != nil {
		old.end(errLapsed)
	}
	s.leases[lease.RunID] = held
	s.extend(held, asked)
}

func (s *Store) extend(held *heldLease, asked time.Time) {
	held.until = asked.Add(s.term - s.term/beats)
	held.expiry.Reset(time.Until(held.until))
}

// Tenure implements [journal.Store].
func (s *Store) Tenure(lease journal.Lease) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.leases[lease.RunID]
	if held == nil || held.lease != lease {
		over, end := context.WithCancelCause(context.Background())
		end(errLapsed)
		return over
	}
	// After a pause the timer may be yet to fire, and the monotonic clock stands still while a machine sleeps.
	if now := time.Now(); now.After(held.until) || now.Round(0).After(held.until) {
		held.end(errLapsed)
	}
	return held.ctx
}

// during narrows ctx to the time that a lease is valid.
func (s *Store) during(ctx context.Context, lease journal.Lease) (context.Context, func()) {
	valid := s.Tenure(lease)
	ctx, cancel := context.WithCancelCause(ctx)
	if valid.Err() != nil {
		cancel(errLapsed)
	}
	stop := context.AfterFunc(valid, func() { cancel(errLapsed) })
	return ctx, func() { stop(); cancel(nil) }
}

// Release implements [journal.Store].
func (s *Store) Release(ctx context.Context, lease journal.Lease) error {
	s.mu.Lock()
	held := s.leases[lease.RunID]
	if held == nil || held.lease != lease {
		s.mu.Unlock()
		return nil
	}
	delete(s.leases, lease.RunID)
	s.mu.Unlock()
	held.expiry.Stop()
	held.end(errLapsed)
	return s.exec(ctx, `UPDATE runs SET lease_until = '-infinity' WHERE id = $1 AND token = $2`, lease.RunID, lease.Token)
}

// Held implements [journal.Store].
func (s *Store) Held(ctx context.Context, runID string) (bool, error) {
	held, err := value[bool](ctx, s, `SELECT lease_until > now() FROM runs WHERE id = $1`, runID)
	if errors.Is(err, journal.ErrNotFound) {
		return false, nil
	}
	return held, err
}

func (s *Store) allLeases() []*heldLease {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.leases))
}

func (s *Store) keepRenewing(ctx context.Context) {
	beat := s.term / beats
	for wait := beat; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if wait = beat; s.renew(ctx) != nil {
			wait = beat / 4
		}
	}
}

// renew extends all of the process's leases in one statement, and ends those that are lost.
func (s *Store) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.term/3)
	defer cancel()
	leases := slices.DeleteFunc(s.allLeases(), func(held *heldLease) bool { return s.Tenure(held.lease).Err() != nil })
	ids, tokens := make([]string, len(leases)), make([]int64, len(leases))
	for i, held := range leases {
		ids[i], tokens[i] = held.lease.RunID, held.lease.Token
	}
	asked := time.Now()
	rows, _ := s.renewals.Query(ctx, `
		UPDATE runs SET lease_until = now() + $3 FROM unnest($1::text[], $2::bigint[]) AS mine (id, token)
		WHERE runs.id = mine.id AND runs.token = mine.token AND lease_until > now() RETURNING runs.id`, ids, tokens, s.term)
	renewed, id := map[string]bool{}, ""
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { renewed[id] = true; return nil }); err != nil {
		return err
	}
	s.lastHeard.Store(new(time.Now()))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range leases {
		if renewed[held.lease.RunID] {
			s.extend(held, asked)
		} else {
			held.end(errLapsed)
		}
	}
	return nil
}

package postgres

import (
	"context"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// Hold implements [journal.Ledger].
func (s *Store) Hold(ctx context.Context, hold journal.Hold) error {
	return s.exec(ctx, `INSERT INTO holds VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET until = excluded.until`,
		hold.ID, hold.Owner, hold.Day, hold.Least, hold.Most, hold.Until)
}

// Settle implements [journal.Ledger].
func (s *Store) Settle(ctx context.Context, holdID string, cost float64) error {
	return s.exec(ctx, `
		WITH hold AS (DELETE FROM holds WHERE id = $1 RETURNING owner, day)
		INSERT INTO spending SELECT owner, day, $2 FROM hold
		ON CONFLICT (owner, day) DO UPDATE SET cost = spending.cost + excluded.cost`, holdID, cost)
}

// Spent implements [journal.Ledger].
func (s *Store) Spent(ctx context.Context, owner string, since time.Time) (spent, held float64, err error) {
	err = s.retry(ctx, func(ctx context.Context, _ bool) error {
		return s.pool.QueryRow(ctx, `
			SELECT coalesce(sum(at_least) FILTER (WHERE until <= now()), 0)
					+ (SELECT coalesce(sum(cost), 0) FROM spending WHERE owner = $1 AND day >= $2),
				coalesce(sum(at_most) FILTER (WHERE until > now()), 0)
			FROM holds WHERE owner = $1 AND day >= $2`, owner, since).Scan(&spent, &held)
	})
	return spent, held, err
}

package sqlite

import (
	"context"
	"time"

	"github.com/rssrun/rssrun/journal"
)

const ledgerTables = `
CREATE TABLE spending (
	owner TEXT NOT NULL,
	day   INTEGER NOT NULL,
	cost  REAL NOT NULL,
	PRIMARY KEY (owner, day)
) STRICT, WITHOUT ROWID;

CREATE TABLE holds (
	id       TEXT PRIMARY KEY,
	owner    TEXT NOT NULL,
	day      INTEGER NOT NULL,
	at_least REAL NOT NULL,
	at_most  REAL NOT NULL,
	until    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
`

// Hold implements [journal.Ledger].
func (s *Store) Hold(_ context.Context, hold journal.Hold) error {
	return s.write("", func(tx *writer) error {
		return tx.exec(`INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET until = excluded.until`,
			hold.ID, hold.Owner, hold.Day.UnixMicro(), hold.Least, hold.Most, hold.Until.UnixMicro())
	})
}

// Settle implements [journal.Ledger].
func (s *Store) Settle(_ context.Context, holdID string, cost float64) error {
	return s.write("", func(tx *writer) error {
		err := tx.exec(`INSERT INTO spending SELECT owner, day, ? FROM holds WHERE id = ?
			ON CONFLICT (owner, day) DO UPDATE SET cost = cost + excluded.cost`, cost, holdID)
		if err != nil {
			return err
		}
		return tx.exec(`DELETE FROM holds WHERE id = ?`, holdID)
	})
}

// Spent implements [journal.Ledger].
func (s *Store) Spent(ctx context.Context, owner string, since time.Time) (spent, held float64, err error) {
	err = s.reader.QueryRowContext(ctx, `
		SELECT total(at_least) FILTER (WHERE until <= ?3) + (SELECT total(cost) FROM spending WHERE owner = ?1 AND day >= ?2),
			total(at_most) FILTER (WHERE until > ?3)
		FROM holds WHERE owner = ?1 AND day >= ?2`, owner, since.UnixMicro(), time.Now().UnixMicro()).Scan(&spent, &held)
	return spent, held, s.explain(err)
}

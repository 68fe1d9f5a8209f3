package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/rssrun/rssrun/journal"
)

// PutItem implements [journal.Agenda].
func (s *Store) PutItem(ctx context.Context, item journal.Item) (int64, error) {
	// Each statement also takes the new version, which only an attempt whose answer was lost can have stored.
	statement, last := `UPDATE agenda SET lane = $4, due = $5, version = $6, body = $7
		WHERE owner = $1 AND kind = $2 AND id = $3 AND version IN ($6, $8) RETURNING version`, []any{item.Version}
	if item.Version == 0 {
		statement, last = `INSERT INTO agenda VALUES ($1, $2, $3, $8, $9, $4, $5, $6, $7)
			ON CONFLICT (owner, kind, id) DO UPDATE SET version = $6 WHERE agenda.version = $6 RETURNING version`, []any{item.Run, item.Follows}
	}
	args := []any{item.Owner, item.Kind, item.ID, item.Lane, zeronull.Timestamptz(item.Due), 1 + rand.Int64N(1<<62), item.Body}
	version, err := value[int64](ctx, s, statement, append(args, last...)...)
	if errors.Is(err, journal.ErrNotFound) {
		return 0, journal.ErrChanged
	}
	return version, err
}

// RemoveItem implements [journal.Agenda].
func (s *Store) RemoveItem(ctx context.Context, item journal.Item) error {
	return s.exec(ctx, `DELETE FROM agenda WHERE owner = $1 AND kind = $2 AND id = $3 AND version = $4`, item.Owner, item.Kind, item.ID, item.Version)
}

const selectItems = `SELECT owner, kind, id, run, follows, lane, due, version, body FROM `

func scanItem(row pgx.CollectableRow) (item journal.Item, err error) {
	err = row.Scan(&item.Owner, &item.Kind, &item.ID, &item.Run, &item.Follows, &item.Lane, (*zeronull.Timestamptz)(&item.Due), &item.Version, &item.Body)
	item.Due = item.Due.UTC()
	return item, err
}

// Item implements [journal.Agenda].
func (s *Store) Item(ctx context.Context, owner, kind, id string) (journal.Item, error) {
	return one(ctx, s, scanItem, selectItems+`agenda WHERE owner = $1 AND kind = $2 AND id = $3`, owner, kind, id)
}

// Items implements [journal.Agenda].
func (s *Store) Items(ctx context.Context, owner, kind, run string) ([]journal.Item, error) {
	return collect(ctx, s, scanItem, selectItems+`agenda WHERE owner = $1 AND kind = $2 AND run = $3`, owner, kind, run)
}

// DueItems implements [journal.Agenda].
func (s *Store) DueItems(ctx context.Context, now time.Time, perLane int) ([]journal.Item, error) {
	return collect(ctx, s, scanItem, selectItems+`(
		SELECT *, row_number() OVER (PARTITION BY owner, lane ORDER BY due) AS place FROM agenda WHERE due <= $1
	) AS placed WHERE place <= $2 ORDER BY due`, now, perLane)
}

package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rssrun/rssrun/journal"
)

const agendaTables = `
CREATE TABLE agenda (
	owner   TEXT NOT NULL,
	kind    TEXT NOT NULL,
	id      TEXT NOT NULL,
	run     TEXT NOT NULL,
	follows INTEGER NOT NULL,
	lane    TEXT NOT NULL,
	due     INTEGER,
	version INTEGER NOT NULL,
	body    BLOB,
	PRIMARY KEY (owner, kind, id)
) STRICT;

CREATE INDEX agenda_by_run ON agenda (run, owner, kind);
CREATE INDEX agenda_by_due ON agenda (due, owner, lane) WHERE due IS NOT NULL;

CREATE TRIGGER run_rests AFTER UPDATE OF status ON runs WHEN new.status NOT IN ('queued', 'running')
BEGIN UPDATE agenda SET due = 0, version = version + 1 WHERE run = new.id AND follows; END;

CREATE TRIGGER run_removed AFTER DELETE ON runs
BEGIN DELETE FROM agenda WHERE run = old.id AND due IS NULL; END;
`

// PutItem implements [journal.Agenda].
func (s *Store) PutItem(_ context.Context, item journal.Item) (int64, error) {
	version := 1 + rand.Int64N(1<<62) // so an item that is removed and made again has another
	due := sql.NullInt64{Int64: item.Due.UnixMicro(), Valid: !item.Due.IsZero()}
	err := s.write("", func(tx *writer) error {
		if item.Version == 0 {
			return tx.scan(new(int), `INSERT INTO agenda VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1`,
				item.Owner, item.Kind, item.ID, item.Run, item.Follows, item.Lane, due, version, item.Body)
		}
		return tx.scan(new(int), `UPDATE agenda SET lane = ?, due = ?, version = ?, body = ? WHERE owner = ? AND kind = ? AND id = ? AND version = ? RETURNING 1`,
			item.Lane, due, version, item.Body, item.Owner, item.Kind, item.ID, item.Version)
	})
	if errors.Is(err, journal.ErrNotFound) {
		return 0, journal.ErrChanged
	}
	return version, err
}

// RemoveItem implements [journal.Agenda].
func (s *Store) RemoveItem(_ context.Context, item journal.Item) error {
	return s.write("", func(tx *writer) error {
		return tx.exec(`DELETE FROM agenda WHERE owner = ? AND kind = ? AND id = ? AND version = ?`, item.Owner, item.Kind, item.ID, item.Version)
	})
}

const selectItems = `SELECT owner, kind, id, run, follows, lane, due, version, body FROM agenda WHERE `

func scanItem(rows *sql.Rows, item *journal.Item) error {
	var due sql.NullInt64
	err := rows.Scan(&item.Owner, &item.Kind, &item.ID, &item.Run, &item.Follows, &item.Lane, &due, &item.Version, &item.Body)
	item.Due = timeOrZero(due)
	return err
}

// Item implements [journal.Agenda].
func (s *Store) Item(ctx context.Context, owner, kind, id string) (journal.Item, error) {
	items, err := collect(ctx, s, scanItem, selectItems+`owner = ? AND kind = ? AND id = ?`, owner, kind, id)
	if len(items) == 0 {
		return journal.Item{}, cmp.Or(err, journal.ErrNotFound)
	}
	return items[0], err
}

// Items implements [journal.Agenda].
func (s *Store) Items(ctx context.Context, owner, kind, run string) ([]journal.Item, error) {
	return collect(ctx, s, scanItem, selectItems+`owner = ? AND kind = ? AND run = ?`, owner, kind, run)
}

// DueItems implements [journal.Agenda].
func (s *Store) DueItems(ctx context.Context, now time.Time, perLane int) ([]journal.Item, error) {
	return collect(ctx, s, scanItem, selectItems+`rowid IN (
		SELECT number FROM (
			SELECT rowid AS number, row_number() OVER (PARTITION BY owner, lane ORDER BY due) AS place
			FROM agenda INDEXED BY agenda_by_due WHERE due <= ?)
		WHERE place <= ?) ORDER BY due`, now.UnixMicro(), perLane)
}

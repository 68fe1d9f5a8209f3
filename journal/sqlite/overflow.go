package sqlite

import (
	"context"
	"database/sql"

	"github.com/rssrun/rssrun/journal"
)

// partBytes is as much of an event as one row holds. SQLite copies a value twice
// to write it, and its allocator then keeps one of the copies for good.
const partBytes = 256 << 10

// overflowTables hold the rest of each long event, in the order of number.
const overflowTables = `
CREATE TABLE overflow (number INTEGER PRIMARY KEY, position INTEGER NOT NULL, data BLOB NOT NULL) STRICT;
CREATE INDEX overflow_by_position ON overflow (position);
`

func insertRecord(tx *writer, position int64, record journal.Record) error {
	event := record.Event
	err := tx.exec(`INSERT INTO records VALUES (?, ?, ?, ?)`, position, checksum(event, record.Private), event[:min(len(event), partBytes)], record.Private)
	for at := partBytes; err == nil && at < len(event); at += partBytes {
		err = tx.exec(`INSERT INTO overflow (position, data) VALUES (?, ?)`, position, event[at:min(len(event), at+partBytes)])
	}
	return err
}

// readOverflow completes a record whose event fills its row, and checks it against sum.
func (s *Store) readOverflow(ctx context.Context, runID string, record *journal.Record, sum int64) error {
	const ours = ` FROM overflow WHERE position = (SELECT (runs.number << 32) + ?2 FROM runs WHERE id = ?1)`
	rows, err := s.query(ctx, `SELECT (SELECT sum(length(data))`+ours+`), data`+ours+` ORDER BY number`, runID, record.Seq)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for first := true; rows.Next(); first = false {
		var size int
		var part sql.RawBytes
		if err := rows.Scan(&size, &part); err != nil {
			return s.explain(err)
		}
		if first {
			record.Event = append(make([]byte, 0, partBytes+size), record.Event...)
		}
		record.Event = append(record.Event, part...)
	}
	if err := rows.Err(); err != nil || sum == checksum(record.Event, record.Private) {
		return s.explain(err)
	}
	if _, err := s.Run(ctx, runID); err != nil { // it may have been removed since its records were read
		return err
	}
	return s.damaged("event %d of run %s is missing or altered", record.Seq, runID)
}

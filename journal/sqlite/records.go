package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"math"
	"time"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
)

// Append implements [journal.Store].
func (s *Store) Append(_ context.Context, lease journal.Lease, batch journal.Batch) error {
	err := s.write(failpoint.Append, func(tx *writer) error { return appendBatch(tx, lease, batch) })
	if err == nil {
		s.setWatermark(lease, batch.Records[len(batch.Records)-1].Seq)
	}
	return err
}

func appendBatch(tx *writer, lease journal.Lease, batch journal.Batch) error {
	if len(batch.Records) == 0 {
		return errors.New("a batch needs a record")
	}
	if batch.Revise != nil {
		revised, err := revise(tx, lease.RunID, batch)
		if err != nil {
			return err
		}
		batch = revised
	}
	first := batch.Records[0].Seq
	var number int64
	var status journal.Status
	err := tx.scanRow([]any{&number, &status}, `SELECT number, status FROM runs WHERE id = ? AND token = ? AND last_seq = ?`, lease.RunID, lease.Token, first-1)
	if errors.Is(err, sql.ErrNoRows) {
		return journal.ErrFenced
	}
	if err == nil {
		err = tx.exec(`UPDATE runs SET last_seq = last_seq + ?, updated = ? WHERE number = ?`, len(batch.Records), time.Now().UnixMicro(), number)
	}
	// SQLite rewrites the indexes of a column that is set to what it was, so a run that goes on running is left alone.
	if err == nil && (status != journal.Running || batch.Status != journal.Running) {
		err = tx.exec(`UPDATE runs SET status = ?, wake = ?, due = 0 WHERE number = ?`,
			string(batch.Status), sql.NullInt64{Int64: batch.Wake.UnixMicro(), Valid: !batch.Wake.IsZero()}, number)
	}
	for i := 0; err == nil && i < len(batch.Records); i++ {
		err = insertRecord(tx, number<<32|(first+int64(i)), batch.Records[i])
	}
	for i := 0; err == nil && i < len(batch.Handled); i++ {
		err = tx.exec(`DELETE FROM signals WHERE id = ?`, batch.Handled[i])
	}
	return err
}

// selectRecords gives a run's last seq, and whether a record lies beyond it, beside each record that is wanted or
// else beside nulls. One statement sees one state of the store, so it needs no transaction.
const selectRecords = `
	SELECT last_seq, EXISTS (SELECT 1 FROM records WHERE position = (number << 32) + last_seq + 1),
		coalesce(position & 0xffffffff, 0), coalesce(checksum, 0), event, private
	FROM runs LEFT JOIN records ON position > (number << 32) + min(?2, last_seq) AND position <= (number << 32) + min(?2 + ?3, last_seq)
	WHERE id = ?1 ORDER BY position`

// Read implements [journal.Store].
func (s *Store) Read(ctx context.Context, runID string, after int64, limit int) ([]journal.Record, error) {
	unchecked := map[int]int64{}
	records, err := s.readRows(ctx, runID, after, limit, unchecked)
	if err != nil {
		return nil, err
	}
	for i, sum := range unchecked {
		if err := s.readOverflow(ctx, runID, &records[i], sum); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// readRows notes in unchecked, by index, the checksums of the records that may overflow.
func (s *Store) readRows(ctx context.Context, runID string, after int64, limit int, unchecked map[int]int64) ([]journal.Record, error) {
	reached := s.readWatermark(runID) // first, since the run may be going on
	after = max(after, 0)
	wanted := min(int64(limit), math.MaxUint32)
	rows, err := s.query(ctx, selectRecords, runID, after, wanted)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var records []journal.Record
	var last int64
	var found, more bool
	for rows.Next() {
		var record journal.Record
		var sum int64
		if err := rows.Scan(&last, &more, &record.Seq, &sum, &record.Event, &record.Private); err != nil {
			return nil, s.explain(err)
		}
		if found = true; record.Seq != after+int64(len(records))+1 {
			break
		}
		if len(record.Event) == partBytes {
			unchecked[len(records)] = sum
		} else if sum != checksum(record.Event, record.Private) {
			break
		}
		records = append(records, record)
	}
	switch err := rows.Err(); {
	case err != nil:
		return nil, s.explain(err)
	case !found:
		return nil, journal.ErrNotFound
	case more || last < reached:
		return nil, s.damaged("run %s has lost its events after %d", runID, last)
	}
	after = min(after, last)
	after, last = after+int64(len(records)), min(last, after+wanted)
	if after != last {
		return nil, s.damaged("event %d of run %s is missing or altered", after+1, runID)
	}
	return records, nil
}

// checksum makes up for SQLite, which does not notice a changed byte in a value.
func checksum(first, second []byte) int64 {
	return int64(crc32.Update(crc32.ChecksumIEEE(first), crc32.IEEETable, second))
}

package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
)

// Signal implements [journal.Store].
func (s *Store) Signal(_ context.Context, runID string, body []byte) error {
	return s.write(failpoint.Signal, func(tx *writer) error {
		var status journal.Status
		if err := tx.scan(&status, `SELECT status FROM runs WHERE id = ?`, runID); err != nil {
			return err
		}
		if status.Ended() {
			return journal.ErrEnded
		}
		if err := tx.exec(`INSERT INTO signals (run, body) VALUES (?, ?)`, runID, body); err != nil {
			return err
		}
		return tx.exec(`
			WITH RECURSIVE line (id) AS (SELECT ? UNION SELECT parent FROM runs JOIN line USING (id))
			UPDATE runs SET signals = signals + 1, due = 0 WHERE id IN line AND +parent = ''`, runID) // + keeps it off the index of all top runs
	})
}

// Signals implements [journal.Store].
func (s *Store) Signals(ctx context.Context, runIDs ...string) ([]journal.Signal, error) {
	list, _ := json.Marshal(runIDs)
	return collect(ctx, s, scanSignal, `SELECT id, run, body FROM signals WHERE run IN (SELECT value FROM json_each(?)) ORDER BY id`, string(list))
}

func scanSignal(rows *sql.Rows, signal *journal.Signal) error {
	return rows.Scan(&signal.ID, &signal.RunID, &signal.Body)
}

// revise calls a batch's Revise within its transaction, which keeps every sender waiting.
func revise(tx *writer, runID string, batch journal.Batch) (journal.Batch, error) {
	statement, err := tx.prepare(`SELECT id, run, body FROM signals WHERE run = ? ORDER BY id`)
	if err != nil {
		return batch, err
	}
	rows, err := statement.Query(runID)
	if err != nil {
		return batch, err
	}
	defer rows.Close()
	var unhandled []journal.Signal
	for rows.Next() {
		var signal journal.Signal
		if err := scanSignal(rows, &signal); err != nil {
			return batch, err
		}
		unhandled = append(unhandled, signal)
	}
	if err := rows.Err(); err != nil {
		return batch, err
	}
	return batch.Revise(unhandled)
}

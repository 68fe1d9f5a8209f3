package sqlite

import (
	"context"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/journal"
)

// Move implements [journal.Mover].
func (s *Store) Move(_ context.Context, lease journal.Lease, program string, batch journal.Batch) error {
	err := s.write(failpoint.Append, func(tx *writer) error {
		var old string
		err := appendBatch(tx, lease, batch)
		if err == nil {
			err = tx.scan(&old, `SELECT program FROM runs, blobs WHERE id = ? AND digest = ?`, lease.RunID, program)
		}
		if err == nil {
			err = tx.exec(`UPDATE runs SET program = ? WHERE id = ?`, program, lease.RunID)
		}
		if err == nil {
			err = tx.exec(dropUnusedBlob, old)
		}
		return err
	})
	if err == nil {
		s.setWatermark(lease, batch.Records[len(batch.Records)-1].Seq)
	}
	return err
}

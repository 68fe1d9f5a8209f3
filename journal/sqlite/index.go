package sqlite

import (
	"context"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/internal/runfilter"
)

var _ journal.Indexer = (*Store)(nil)

// Unindexed implements [journal.Indexer].
func (s *Store) Unindexed(ctx context.Context, owner string, limit int) ([]journal.Run, error) {
	return collect(ctx, s, scanRun, selectRuns+
		`number IN (SELECT number FROM runs INDEXED BY runs_unindexed WHERE workspace IS NULL AND ?1 IN ('', owner) LIMIT ?2)`, owner, limit)
}

// Index implements [journal.Indexer].
func (s *Store) Index(_ context.Context, runs []journal.Run) error {
	return s.write("", func(tx *writer) (err error) { // no failpoint: what is lost is done again
		for i := 0; err == nil && i < len(runs); i++ {
			err = index(tx, runs[i])
		}
		return err
	})
}

func index(tx *writer, run journal.Run) error {
	if err := tx.exec(`UPDATE runs SET title = ?, workspace = ?, labels = ? WHERE id = ?`, run.Title, runfilter.EncodePath(run.Workspace), runfilter.EncodeLabels(run.Labels), run.ID); err != nil {
		return err
	}
	return tx.exec(`INSERT OR REPLACE INTO texts SELECT number, ? FROM runs WHERE id = ?`, journal.FoldText(run.Text), run.ID)
}

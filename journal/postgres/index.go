package postgres

import (
	"context"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/internal/runfilter"
)

var _ journal.Indexer = (*Store)(nil)

// Unindexed implements [journal.Indexer].
func (s *Store) Unindexed(ctx context.Context, owner string, limit int) ([]journal.Run, error) {
	return collect(ctx, s, scanRun, selectRuns+`workspace IS NULL AND $1 IN ('', owner) LIMIT $2`, owner, limit)
}

// Index implements [journal.Indexer].
func (s *Store) Index(ctx context.Context, runs []journal.Run) error {
	for _, run := range runs { // one at a time, since a statement that locked many could deadlock with a renewal
		err := s.exec(ctx, `
			WITH run AS (UPDATE runs SET title = $2, workspace = $3, labels = $4 WHERE id = $1 RETURNING number)
			INSERT INTO texts SELECT number, $5 FROM run ON CONFLICT (run) DO UPDATE SET folded = excluded.folded`,
			run.ID, []byte(run.Title), runfilter.EncodePath(run.Workspace), runfilter.EncodeLabels(run.Labels), journal.FoldText(run.Text))
		if err != nil {
			return err
		}
	}
	return nil
}

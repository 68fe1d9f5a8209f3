package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/journal"
)

var _ journal.Sharer = (*Store)(nil)

// Pieces implements [journal.Sharer].
func (s *Store) Pieces(ctx context.Context, digest string) ([]journal.Piece, error) {
	pieces, err := collect(ctx, s, pgx.RowToStructByNameLax[journal.Piece], `
		WITH RECURSIVE chain AS (
			SELECT digest, base, data, 0 AS depth FROM pieces WHERE digest = $1
			UNION ALL SELECT next.digest, next.base, next.data, depth + 1
			FROM chain, LATERAL (SELECT * FROM pieces WHERE digest = chain.base LIMIT 1) AS next)
		SELECT digest, coalesce(base, '') AS base, data FROM chain ORDER BY depth DESC`, digest)
	if err == nil && len(pieces) == 0 {
		err = journal.ErrNotFound
	}
	return pieces, err
}

// withPieces calls create, which reports whether it added the run, and stores the run's pieces in the same commit.
func (s *Store) withPieces(ctx context.Context, run journal.Run, create func(querier) (bool, error)) (created bool, err error) {
	if len(run.Pieces) == 0 {
		return create(s.pool)
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if created, err = create(tx); !created || err != nil {
			return err
		}
		var batch pgx.Batch
		for _, piece := range run.NewPieces {
			batch.Queue(`INSERT INTO pieces VALUES ($1, nullif($2, ''), $3, $4) ON CONFLICT DO NOTHING`, piece.Digest, piece.Base, piece.Data, piece.Needs)
		}
		batch.Queue(`INSERT INTO run_pieces SELECT DISTINCT $1, unnest($2::text[])`, run.ID, run.Pieces)
		return tx.SendBatch(ctx, &batch).Close()
	})
	return created, err
}

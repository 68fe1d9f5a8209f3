package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/rssrun/rssrun/journal"
)

var _ journal.Sharer = (*Store)(nil)

// What a piece needs is in the table needs, under "piece DIGEST", which no run's id can be.
const pieceTables = `
CREATE TABLE pieces (digest TEXT PRIMARY KEY, base TEXT NOT NULL, data BLOB NOT NULL) STRICT;
CREATE INDEX pieces_by_base ON pieces (base);
CREATE TABLE run_pieces (run TEXT NOT NULL, piece TEXT NOT NULL, PRIMARY KEY (run, piece)) STRICT, WITHOUT ROWID;
CREATE INDEX runs_by_piece ON run_pieces (piece);
CREATE INDEX needs_by_run ON needs (run);
`

// Pieces implements [journal.Sharer].
func (s *Store) Pieces(ctx context.Context, digest string) ([]journal.Piece, error) {
	scan := func(rows *sql.Rows, p *journal.Piece) error { return rows.Scan(&p.Digest, &p.Base, &p.Data) }
	// The bound on the depth ends a circle, which only damage can make.
	pieces, err := collect(ctx, s, scan, `
		WITH RECURSIVE chain (number, follows, depth) AS (
			SELECT rowid, base, 0 FROM pieces WHERE digest = ?
			UNION ALL SELECT pieces.rowid, base, depth + 1 FROM chain JOIN pieces ON digest = follows WHERE depth < (SELECT max(rowid) FROM pieces))
		SELECT digest, base, data FROM chain JOIN pieces ON pieces.rowid = number ORDER BY depth DESC`, digest)
	if err == nil && len(pieces) == 0 {
		err = journal.ErrNotFound
	}
	return pieces, err
}

func keepPieces(tx *writer, run journal.Run) (err error) {
	mustExist := func(digest string) {
		if err == nil && digest != "" {
			err = tx.scan(new(int), `SELECT 1 FROM pieces WHERE digest = ?`, digest)
		}
	}
	exec := func(statement string, args ...any) {
		if err == nil {
			err = tx.exec(statement, args...)
		}
	}
	for _, piece := range run.NewPieces {
		mustExist(piece.Base)
		exec(`INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)`, piece.Digest, piece.Base, piece.Data)
		for _, needed := range piece.Needs {
			exec(`INSERT OR IGNORE INTO needs VALUES (?, 'piece ' || ?)`, needed, piece.Digest)
		}
	}
	for _, digest := range run.Pieces {
		mustExist(digest)
		exec(`INSERT OR IGNORE INTO run_pieces VALUES (?, ?)`, run.ID, digest)
	}
	return err
}

// releasePieces ends a run's hold on its pieces, and deletes those that nothing else refers to.
func releasePieces(tx *writer, runID string) error {
	for {
		var digest string
		err := tx.scan(&digest, `DELETE FROM run_pieces WHERE run = ?1 AND piece = (SELECT min(piece) FROM run_pieces WHERE run = ?1) RETURNING piece`, runID)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		for err == nil {
			dropped := digest
			err = tx.scan(&digest, `DELETE FROM pieces WHERE digest = ?1
				AND NOT EXISTS (SELECT 1 FROM run_pieces WHERE piece = ?1) AND NOT EXISTS (SELECT 1 FROM pieces WHERE base = ?1) RETURNING base`, dropped)
			if err == nil {
				err = tx.exec(`DELETE FROM needs WHERE run = 'piece ' || ?`, dropped)
			}
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
}

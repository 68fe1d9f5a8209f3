package checkpoint

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/rssrun/rssrun/internal/foldersync"
)

// longestBatch is how long a batch of a shared store keeps sweeps out. After that it is taken for dead, and cannot commit.
const longestBatch = time.Hour

// A place says where a shared store has some content. It stands in the row where
// another store has the content. A bundle is written once, and its name is never used again.
type place struct {
	bundle       string
	offset, size int64
}

func decodePlace(data []byte) (p place, err error) {
	_, err = fmt.Sscan(string(data), &p.bundle, &p.offset, &p.size)
	return p, err
}

// writeBundle makes some content durable, and returns the places.
func (s *Store) writeBundle(contents map[Digest][]byte) (map[Digest][]byte, error) {
	if len(contents) == 0 {
		return contents, nil
	}
	name, places := rand.Text(), make(map[Digest][]byte, len(contents))
	var bundle []byte
	for digest, data := range contents {
		places[digest] = fmt.Append(nil, name, " ", len(bundle), len(data))
		bundle = append(bundle, data...)
	}
	file, err := os.OpenFile(s.path("bundles", name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(bundle)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(file.Name()))
	}
	_ = foldersync.Sync(os.Open, s.path("bundles"))
	return places, nil
}

func (s *Store) readAt(p place) ([]byte, error) {
	file, err := os.Open(s.path("bundles", p.bundle))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, p.size)
	_, err = file.ReadAt(data, p.offset)
	return data, err
}

// sealed returns some content as it is stored.
func (s *Store) sealed(digest Digest) (data []byte, err error) {
	for retried := false; ; retried = true {
		if err = s.db.QueryRow(`SELECT data FROM objects WHERE digest = ?`, digest[:]).Scan(&data); err != nil || s.shared == nil {
			return data, err
		}
		p, err := decodePlace(data)
		if err == nil {
			data, err = s.readAt(p)
		}
		if err == nil || retried || s.refresh() != nil { // a sweep may have moved it
			return data, err
		}
	}
}

// announce is protect for a shared store. A sweep that begins later sees the mark, and one that has begun is stopped.
func (b *batch) announce() error {
	mark := b.store.path("batches", rand.Text())
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return err
	}
	b.mark = mark
	return cmp.Or(b.store.shared.index.stop(stagedSweep), b.store.refresh())
}

func (s *Store) hasBatches() bool {
	marks, err := os.ReadDir(s.path("batches"))
	for _, mark := range marks {
		info, err := mark.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || time.Since(info.ModTime()) < longestBatch || os.Remove(s.path("batches", mark.Name())) != nil {
			return true
		}
	}
	return err != nil
}

// sweepShared fails with [errOvertaken] if anyone else uses the store meanwhile. It
// deletes files only after its commit, and only those that it had seen before.
func (s *Store) sweepShared() error {
	x := s.shared.index
	staged, err := os.CreateTemp(x.dir, stagedSweep)
	if err != nil {
		return err
	}
	defer discard(staged)
	bundles, _ := os.ReadDir(s.path("bundles"))
	if s.hasBatches() {
		return errOvertaken
	}
	version, err := x.refresh()
	if err != nil {
		return err
	}
	needed, err := s.needed()
	if err != nil {
		return err
	}
	moves, intact, err := s.rebundle(needed)
	if err != nil {
		return err
	}
	err = x.commit(staged, func(tx *sql.Tx) error {
		if x.version != version {
			return errOvertaken
		}
		_, err := tx.Exec(`UPDATE key SET key = key`) // even with no row to change, the commit must overtake other sweeps
		for digest, to := range moves {
			if err == nil && to == nil {
				_, err = tx.Exec(`DELETE FROM objects WHERE digest = ?`, digest[:])
			} else if err == nil {
				_, err = tx.Exec(`UPDATE objects SET data = ? WHERE digest = ?`, to, digest[:])
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if !s.hasBatches() { // or else one may be about to rely on a link
		err = s.unlinkPacks(needed)
	}
	for _, bundle := range bundles {
		if !intact[bundle.Name()] {
			_ = os.Remove(s.path("bundles", bundle.Name())) // or else the next sweep does
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return cmp.Or(err, x.compact()) // the commits name the files of forgotten runs
}

// rebundle copies what is needed out of the bundles that also hold something else. Moves
// has the new place of each of their contents, or nil. Intact are the other bundles.
func (s *Store) rebundle(needed map[Digest]bool) (moves map[Digest][]byte, intact map[string]bool, err error) {
	rows, err := query(s, func(rows *sql.Rows, row *[2][]byte) error { return rows.Scan(&row[0], &row[1]) }, `SELECT digest, data FROM objects`)
	if err != nil {
		return nil, nil, err
	}
	moves, intact = map[Digest][]byte{}, map[string]bool{}
	survivors, spoiled := map[string][]Digest{}, map[string]bool{}
	for _, row := range rows {
		p, err := decodePlace(row[1])
		if err != nil {
			return nil, nil, err
		}
		if digest := Digest(row[0]); needed[digest] {
			survivors[p.bundle] = append(survivors[p.bundle], digest)
		} else {
			moves[digest], spoiled[p.bundle] = nil, true
		}
	}
	for bundle, digests := range survivors {
		if intact[bundle] = !spoiled[bundle]; intact[bundle] {
			continue
		}
		contents := map[Digest][]byte{}
		for _, digest := range digests {
			if contents[digest], err = s.sealed(digest); err != nil {
				return nil, nil, err
			}
		}
		places, err := s.writeBundle(contents)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(moves, places)
	}
	return moves, intact, nil
}

package checkpoint

import (
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/foldersync"
)

// batchBytes bounds the memory that a batch holds, and how long it keeps other writers out.
const batchBytes = 16 << 20

var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return encoder
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

// ErrFull means that a workspace's content is more than the store may hold.
var ErrFull = errors.New("the workspace does not fit in the checkpoint store")

// A batch adds content to the store, and then the rows that refer to it. It keeps
// the collector out meanwhile, from the first content that it relies on.
type batch struct {
	store   *Store
	lock    *flock.Flock
	mark    string // the file that does for the lock in a shared store
	pending map[Digest][]byte
	bytes   int   // of pending
	added   int64 // in all
	limit   int64 // on added, if above zero
}

func (s *Store) newBatch() *batch { return &batch{store: s, pending: map[Digest][]byte{}} }

func (b *batch) protect() error {
	if b.lock != nil || b.mark != "" {
		return nil
	} else if b.store.shared != nil {
		return b.announce()
	}
	b.lock = flock.New(b.store.path("collect.lock"))
	return b.lock.RLock()
}

func (b *batch) close() {
	if b.mark != "" {
		_ = os.Remove(b.mark)
		b.mark = ""
	}
	if b.lock != nil {
		_ = b.lock.Close()
		b.lock = nil
	}
}

func (b *batch) put(content []byte) (Digest, error) {
	digest := Digest(blake3.Sum256(content))
	if err := b.protect(); err != nil || b.pending[digest] != nil {
		return digest, err
	}
	err := b.store.db.QueryRow(`SELECT 1 FROM objects WHERE digest = ?`, digest[:]).Scan(new(int))
	if !errors.Is(err, sql.ErrNoRows) {
		return digest, err
	}
	data := b.store.cipher.Seal(nil, nil, encoder().EncodeAll(content, nil), nil)
	b.pending[digest], b.bytes, b.added = data, b.bytes+len(data), b.added+int64(len(data))
	if b.limit > 0 && b.added > b.limit {
		return digest, ErrFull
	}
	if b.bytes > batchBytes {
		return digest, b.commit(func(*sql.Tx) error { return nil })
	}
	return digest, nil
}

// commit makes the content durable, together with the rows that write adds.
func (b *batch) commit(write func(*sql.Tx) error) (err error) {
	defer func() { b.pending, b.bytes = map[Digest][]byte{}, 0 }()
	rows := b.pending
	if b.store.shared != nil {
		if rows, err = b.store.writeBundle(b.pending); err != nil {
			return err
		}
	}
	return b.store.write(func(tx *sql.Tx) error {
		if b.mark != "" {
			if err := os.Chtimes(b.mark, time.Time{}, time.Now()); err != nil {
				return fmt.Errorf("the checkpoint was held up for too long: %w", err)
			}
		}
		insert, err := tx.Prepare(`INSERT OR IGNORE INTO objects VALUES (?, ?)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for digest, data := range rows {
			if _, err := insert.Exec(digest[:], data); err != nil {
				return err
			}
		}
		return write(tx)
	})
}

func (b *batch) get(digest Digest) ([]byte, error) {
	if data := b.pending[digest]; data != nil {
		return b.store.unpack(data)
	}
	return b.store.get(digest)
}

func (s *Store) get(digest Digest) (content []byte, err error) {
	data, err := s.sealed(digest)
	if err == nil {
		content, err = s.unpack(data)
	}
	if err == nil && blake3.Sum256(content) != digest {
		err = errors.New("it has been altered")
	}
	if err != nil {
		return nil, fmt.Errorf("content %x of the checkpoint store: %w", digest[:6], err)
	}
	return content, nil
}

func (s *Store) unpack(data []byte) ([]byte, error) {
	compressed, err := s.cipher.Open(nil, nil, data, nil)
	if err != nil {
		return nil, err
	}
	return decoder().DecodeAll(compressed, nil)
}

func (s *Store) linkPath(digest Digest) string { return s.path("packs", hex.EncodeToString(digest[:])) }

// link keeps a file that never changes, at no cost, if it is on the store's file system.
func (b *batch) link(file string, info fs.FileInfo, digest Digest) bool {
	kept := b.store.linkPath(digest)
	if b.protect() != nil {
		return false
	}
	err := os.Link(file, kept)
	if err != nil {
		return errors.Is(err, fs.ErrExist)
	}
	if made, err := os.Lstat(kept); err != nil || !os.SameFile(made, info) { // a command has swapped a folder for a link
		_ = os.Remove(kept)
		return false
	}
	_ = foldersync.Sync(os.Open, filepath.Dir(kept))
	return true
}

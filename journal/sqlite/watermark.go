package sqlite

import (
	"encoding/binary"
	"os"

	"github.com/rssrun/rssrun/journal"
)

// SQLite takes a damaged write-ahead log for one that a crash cut short, and
// silently drops the commits from there on. A resume would then repeat their
// effects. So a driver notes each commit's last seq in a small file, the watermark,
// which stays if it crashes. The file is never synced, and a failure to write it
// is ignored: it may lag behind the journal, but cannot be ahead of a sound one.

func (s *Store) watermarkPath(runID string) string { return s.lockPath(runID) + ".seq" }

// setWatermark notes that the run's records up to seq are committed.
func (s *Store) setWatermark(lease journal.Lease, seq int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.leases[lease]
	if held == nil {
		return
	}
	// Keeping it open would cost each of thousands of live runs a descriptor.
	held.watermark = s.watermarkPath(lease.RunID)
	file, err := os.OpenFile(held.watermark, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	note := binary.BigEndian.AppendUint64(nil, uint64(seq))
	_, _ = file.WriteAt(binary.BigEndian.AppendUint64(note, uint64(checksum(note, nil))), 0)
}

// readWatermark returns a seq that the run is known to have reached, or 0.
func (s *Store) readWatermark(runID string) int64 {
	note, _ := os.ReadFile(s.watermarkPath(runID))
	if len(note) != 16 || int64(binary.BigEndian.Uint64(note[8:])) != checksum(note[:8], nil) {
		return 0
	}
	return int64(binary.BigEndian.Uint64(note))
}

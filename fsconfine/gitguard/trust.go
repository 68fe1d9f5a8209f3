package gitguard

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/gitconfig"
)

const (
	heartbeat = time.Second
	// lastGasp is how long after its last heartbeat a killed run may still have written.
	lastGasp = 3 * heartbeat
)

// A fact is the digest of a path and of something that git would obey there.
type fact = [sha256.Size]byte

// trust is what counts as the user's own.
//
// It is also kept in a ledger file for as long as the run lasts. A ledger that is
// found lying about belongs to a run that is going on or was killed, and what that
// run may have written is the user's only if its ledger says so.
type trust struct {
	learning bool
	facts    map[fact]bool
	symlinks map[string]string              // the user's, to put back
	pointers map[string][]byte              // likewise
	outside  map[string][]gitconfig.Setting // config files that commands cannot write, as first read
	others   []ledger
	prefix   string // of this workspace's ledgers; "" if there is nowhere to keep one
	close    func()
}

type ledger struct {
	path  string
	facts map[fact]bool
	until time.Time
}

func newTrust() *trust {
	return &trust{
		learning: true, facts: map[fact]bool{}, symlinks: map[string]string{},
		pointers: map[string][]byte{}, outside: map[string][]gitconfig.Setting{}, close: func() {},
	}
}

func beginLearning(workspace, dir string) *trust {
	t := newTrust()
	if dir == "" {
		return t
	}
	digest := sha256.Sum256([]byte(workspace))
	name := hex.EncodeToString(digest[:16])
	t.prefix = filepath.Join(dir, name)
	for _, entry := range listFolder(dir) {
		if strings.HasPrefix(entry.Name(), name) {
			if other, err := readLedger(filepath.Join(dir, entry.Name())); err == nil {
				t.others = append(t.others, other)
			}
		}
	}
	return t
}

func readLedger(path string) (ledger, error) {
	info, err := os.Stat(path)
	if err != nil {
		return ledger{}, err
	}
	data, err := os.ReadFile(path)
	l := ledger{path: path, facts: map[fact]bool{}, until: info.ModTime().Add(lastGasp)}
	for digest := range slices.Chunk(data[:len(data)-len(data)%sha256.Size], sha256.Size) {
		l.facts[fact(digest)] = true
	}
	return l, err
}

// allows reports whether it is the user's doing that the file at path says what.
func (t *trust) allows(path string, info fs.FileInfo, what string) bool {
	f := sha256.Sum256([]byte(path + "\x00" + what))
	if t.learning {
		_, changed := identity(info)
		if !slices.ContainsFunc(t.others, func(l ledger) bool { return !l.facts[f] && changed.Before(l.until) }) {
			t.facts[f] = true
		}
	}
	return t.facts[f]
}

// endLearning writes the ledger. A run that cannot keep one is guarded all the
// same, short of being killed.
func (t *trust) endLearning() {
	t.learning = false
	for _, other := range t.others {
		if time.Now().After(other.until) {
			_ = os.Remove(other.path)
		}
	}
	if t.prefix == "" {
		return
	}
	var data []byte
	for f := range t.facts {
		data = append(data, f[:]...)
	}
	// Another run must not see half a ledger, and doubt the rest.
	dir, id := filepath.Dir(t.prefix), rand.Text()
	staged, path := filepath.Join(dir, id), t.prefix+"-"+id
	if os.MkdirAll(dir, 0o700) != nil || os.WriteFile(staged, data, 0o600) != nil || os.Rename(staged, path) != nil {
		_ = os.Remove(staged)
		return
	}
	done := make(chan struct{})
	go beat(path, done)
	t.close = func() {
		close(done)
		_ = os.Remove(path)
	}
}

func beat(path string, done <-chan struct{}) {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case now := <-ticks:
			_ = os.Chtimes(path, now, now)
		case <-done:
			return
		}
	}
}

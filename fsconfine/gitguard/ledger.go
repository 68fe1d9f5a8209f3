package gitguard

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/dirwatch"
)

const (
	heartbeat = time.Second
	// lastGasp is how long after its last heartbeat a run may still have written, if its sandbox noted no end.
	lastGasp = 3 * heartbeat

	endSuffix   = ".end"
	notesSuffix = ".notes"
	idleSuffix  = ".idle"
)

// A ledger is the record of a run that has processes alive, or had when it was killed.
// What that run may have written is the user's only if its ledger says so.
type ledger struct {
	record
	path      string
	until     time.Time
	ended     bool
	testimony sandbox.Testimony
}

// ledgerPrefix starts the path of each of a workspace's ledgers.
func ledgerPrefix(dir, workspace string) string {
	digest := sha256.Sum256([]byte(workspace))
	return filepath.Join(dir, hex.EncodeToString(digest[:16])+"-")
}

func readLedger(path string) (ledger, error) {
	info, err := os.Stat(path)
	if err != nil {
		return ledger{}, err
	}
	data, err := os.ReadFile(path)
	l := ledger{path: path, until: info.ModTime().Add(lastGasp)}
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&l.record) != nil { // the first release stored bare facts
		l.Facts = map[fact]bool{}
		for digest := range slices.Chunk(data[:len(data)-len(data)%sha256.Size], sha256.Size) {
			l.Facts[fact(digest)] = true
		}
	}
	end, _ := os.ReadFile(path + endSuffix)
	if info, err := os.Stat(path + endSuffix); err == nil && json.Unmarshal(end, &l.testimony) == nil {
		l.until, l.ended = info.ModTime(), true
	} else if l.ended = time.Now().After(l.until); l.Mounted && !l.ended {
		l.testimony.Held = l.Protected // its own guard hears of any lapse
	}
	return l, err
}

// doubts reports whether the ledger's run may have made a file say what.
func (l ledger) doubts(file place, what string) bool {
	return !l.Facts[factOf(file.path, what)] && !dirwatch.ChangeTime(file.info).After(l.until) && !vouches(l.testimony, file.path, what, false)
}

func (l ledger) remove() {
	_ = os.Remove(l.path)
	_ = os.Remove(l.path + endSuffix)
}

// A ledgerFile is a run's own ledger. A run that cannot keep one is guarded all the same, short of being killed.
// Between commands it waits under another name, since a rename costs much less than a new file.
type ledgerFile struct {
	prefix, path string // "" if there is nowhere to keep it
	encoded      []byte // nil if the record has changed
	saved        bool   // the file has what is encoded, under one name or the other
	stopBeating  chan struct{}
}

func newLedgerFile(dir, workspace string) *ledgerFile {
	if dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return &ledgerFile{}
	}
	prefix := ledgerPrefix(dir, workspace)
	return &ledgerFile{prefix: prefix, path: prefix + rand.Text()}
}

// others returns the workspace's other ledgers, and takes the notes that killed runs left for the user.
func (f *ledgerFile) others() (ledgers []ledger, notes []string) {
	if f.path == "" {
		return nil, nil
	}
	for _, entry := range listFolder(filepath.Dir(f.path)) {
		switch path := filepath.Join(filepath.Dir(f.path), entry.Name()); {
		case !strings.HasPrefix(path, f.prefix) || strings.HasPrefix(path, f.path):
		case strings.HasSuffix(path, notesSuffix):
			if text, err := os.ReadFile(path); err == nil && os.Remove(path) == nil {
				notes = append(notes, strings.Split(string(text), "\n")...)
			}
		case strings.HasSuffix(path, idleSuffix):
			_ = os.Remove(path) // if its run is alive, that writes another
		case strings.HasSuffix(path, endSuffix):
			if info, err := entry.Info(); err == nil && info.Size() > 0 && !exists(strings.TrimSuffix(path, endSuffix)) {
				_ = os.Remove(path) // its run was killed between commands
			}
		default:
			if other, err := readLedger(path); err == nil {
				ledgers = append(ledgers, other)
			}
		}
	}
	return ledgers, notes
}

// publish writes the ledger, unless it is there and up to date.
func (f *ledgerFile) publish(r record) {
	if f.path == "" || f.stopBeating != nil && f.encoded != nil {
		return
	}
	if f.encoded == nil {
		var buffer bytes.Buffer
		_ = gob.NewEncoder(&buffer).Encode(r) // a record has nothing that cannot be encoded
		f.encoded, f.saved = buffer.Bytes(), false
	}
	if idle := f.path + idleSuffix; !f.saved || os.Chtimes(idle, time.Time{}, time.Now()) != nil || os.Rename(idle, f.path) != nil {
		f.saved = replaceFile(f.path, f.encoded)
	}
	if f.stopBeating == nil {
		f.stopBeating = make(chan struct{})
		go beat(f.path, f.stopBeating)
	}
}

// replaceFile lets no other run see half a file.
func replaceFile(path string, content []byte) (ok bool) {
	staged := filepath.Join(filepath.Dir(path), rand.Text())
	if os.WriteFile(staged, content, 0o600) != nil || os.Rename(staged, path) != nil {
		_ = os.Remove(staged)
		return false
	}
	return true
}

func (f *ledgerFile) withdraw() {
	if f.stopBeating != nil {
		close(f.stopBeating)
		f.stopBeating = nil
		if os.Rename(f.path, f.path+idleSuffix) != nil {
			f.saved = false
			_ = os.Remove(f.path)
		}
	}
}

// close removes all of the run's files.
func (f *ledgerFile) close() {
	if f.withdraw(); f.path != "" {
		_ = os.Remove(f.path + idleSuffix)
		_ = os.Remove(f.path + endSuffix)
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

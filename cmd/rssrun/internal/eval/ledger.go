package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A record is how far one trial has come.
type record struct {
	// Trial stands for its task, model, program and number, and Inputs for all that its result depends on.
	Trial  string `json:"trial"`
	Inputs string `json:"inputs"`
	// Run and Scratch are noted before the run starts, so that no crash loses it.
	Run     string  `json:"run,omitempty"`
	Scratch scratch `json:"scratch,omitempty"`
	Result  *Result `json:"result,omitempty"`
	// Reported is set once an eval that it was part of has finished.
	Reported bool `json:"reported,omitempty"`
}

// A ledger keeps the records of one folder of tasks. Each line of its file is a list of
// records that replace earlier ones, so a crash leaves a change whole or absent.
type ledger struct {
	lock *flock.Flock

	mu      sync.Mutex
	file    *os.File
	records map[string]record
}

func openLedger(stateDir, tasksDir string) (_ *ledger, err error) {
	path := filepath.Join(stateDir, "evals", digestOf(realpath.Of(tasksDir)))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := &ledger{lock: flock.New(path + ".lock"), records: map[string]record{}}
	if locked, err := l.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another eval of %s is under way; wait for it, or interrupt it", tasksDir)
	}
	if err := l.compact(path + ".jsonl"); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// compact reads the file, and replaces it with one line.
func (l *ledger) compact(path string) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(text) {
		var records []record
		if json.Unmarshal(line, &records) == nil { // or else a crash cut it short
			l.note(records)
		}
	}
	if l.file, err = os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return err
	}
	var all []record
	for _, r := range l.records {
		all = append(all, r)
	}
	if err := errors.Join(l.put(all...), l.file.Close()); err != nil { // Windows renames no open file
		return err
	}
	if err := os.Rename(path+".new", path); err != nil {
		return err
	}
	l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (l *ledger) note(records []record) {
	for _, r := range records {
		l.records[r.Trial] = r
	}
}

func (l *ledger) get(trial string) record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records[trial]
}

func (l *ledger) put(records ...record) error {
	line, err := json.Marshal(records)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.note(records)
	_, err = fmt.Fprintf(l.file, "\n%s", line) // the break comes first, to end a line that a full disk cut short
	return errors.Join(err, l.file.Sync())
}

func (l *ledger) close() error { return errors.Join(l.file.Close(), l.lock.Unlock()) }

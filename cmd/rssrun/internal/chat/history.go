package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/rssrun/rssrun/internal/redact"
)

const (
	keptEntries  = 1000
	longestEntry = 64 << 10
)

// A History is what was typed in this chat and earlier ones. Its file has a
// JSON string a line, and chats that are open at once can all append to it.
type History struct {
	path     string
	redactor *redact.Redactor
	entries  []string // oldest first
}

// ReadHistory reads the history at path, if there is one. It is usable even with an error.
func ReadHistory(path string, redactor *redact.Redactor) (*History, error) {
	h := &History{path: path, redactor: redactor}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	lines := bytes.Split(bytes.TrimSpace(data), []byte("\n"))
	recent := lines[max(len(lines)-keptEntries, 0):]
	for _, line := range recent {
		var entry string
		if json.Unmarshal(line, &entry) == nil { // a crash can tear a line
			h.entries = append(h.entries, entry)
		}
	}
	if len(lines) > 2*keptEntries {
		if err = os.WriteFile(path+".new", append(bytes.Join(recent, []byte("\n")), '\n'), 0o600); err == nil {
			err = os.Rename(path+".new", path)
		}
	}
	if err != nil {
		err = fmt.Errorf("the history of earlier chats: %w", err)
	}
	return h, err
}

// add reports a file that cannot be written only once.
func (h *History) add(entry string) error {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return nil
	}
	h.entries = append(h.entries, entry)
	if h.path == "" || len(entry) > longestEntry {
		return nil
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(h.redactor.String(entry)), file.Close())
	}
	if err != nil {
		h.path = ""
		return fmt.Errorf("this chat's history will not be saved: %w", err)
	}
	return nil
}

package grants

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A Scratch is a place for commands' home and temporary folders that outlasts a sandbox.
type Scratch struct {
	// Dir is made when first needed, and must lie in a Private path. The caller
	// removes it, with [RemoveTree]. If empty, the folders end with the sandbox.
	Dir string
	// Key says whose they are. What was left in Dir under another key is removed.
	Key string
}

// In the first tier TMPDIR has a short name, as a socket's path must. It is not /tmp
// itself, which may hold the workspace.
const systemTemp, shortTemp = "/tmp", "/tmp/rssrun-tmp"

// openScratch takes up the folders that an earlier sandbox left, and makes any that are missing.
func openScratch(place Scratch) (*scratch, error) {
	s := scratchAt(realpath.Of(place.Dir))
	s.lasting, s.key = true, place.Key+"/"
	idFile := filepath.Join(s.dir, "id")
	stored, _ := os.ReadFile(idFile) // without it, they count as new
	if s.id = string(stored); s.id != "" && !strings.HasPrefix(s.id, s.key) {
		if err := RemoveTree(s.dir); err != nil {
			return nil, err
		}
	}
	folders := []string{s.home, s.temp, s.systemTemp}
	if s.id == "" || slices.ContainsFunc(folders, func(dir string) bool { return !realpath.Exists(dir) }) {
		s.id = s.key + rand.Text()
		if err := errors.Join(os.MkdirAll(s.dir, 0o700), os.WriteFile(idFile, []byte(s.id), 0o600)); err != nil {
			return nil, err
		}
	}
	for _, dir := range folders {
		// A command may have taken the folder's permissions away.
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
			return nil, err
		}
	}
	return s, os.Chmod(s.systemTemp, os.ModeSticky|0o777)
}

// backTemp has the first tier keep its /tmp in a lasting scratch, unless the user has opened the real one.
func (p *plan) backTemp() {
	if p.scratch.lasting && !slices.Contains(realpath.OfAll(slices.Concat(p.config.Read, p.config.Write)), systemTemp) {
		p.config.Backing = map[string]string{systemTemp: p.scratch.systemTemp, shortTemp: p.scratch.temp}
	}
}

// ScratchID identifies the folders of [Options.Scratch]. It stays the same for as long as none of them is lost.
func (c *Confinement) ScratchID() string { return c.scratch.id }

// LostScratch reports whether the folders with an earlier ID, under the same key, have been replaced.
func (c *Confinement) LostScratch(earlierID string) bool {
	return c.scratch.lasting && earlierID != c.scratch.id && strings.HasPrefix(earlierID, c.scratch.key)
}

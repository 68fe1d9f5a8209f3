package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/programcache/internal/javascript"
)

const keptBundleFile = "bundle"

// A lookup is something that the bundler asked of a tree.
type lookup struct{ Kind, Name string }

const (
	statLookup     = "stat"
	readLookup     = "read"
	realPathLookup = "real path"
)

// An observation is a lookup, with as much of its result as can shape a script. That is "" for a failure.
type observation struct {
	lookup
	Result string
}

// A keptBundle is the script that a loop last gave. It stands while every lookup has
// the same result, since the bundler knows nothing else. That includes the files that were not there.
type keptBundle struct {
	observations []observation
	script       []byte
}

// bundle is [javascript.Bundle] by way of the cache. Either way, the snapshot gains just the files that are imported.
func (s *snapshot) bundle(files *importedFiles, entry string) ([]byte, error) {
	c, err := openCache(s.cacheDir)
	if err != nil {
		return javascript.Bundle(s.ctx, files, entry)
	}
	name := fmt.Sprintf("%x", blake3.Sum256(fmt.Appendf(nil, "%q %q %s", files.root, entry, javascript.BundlerID())))
	if kept, ok := c.loadBundle(name); ok {
		before, size, tree := maps.Clone(s.files), s.bytes, &observedTree{files: files}
		if !slices.ContainsFunc(kept.observations, func(o observation) bool { return s.ctx.Err() != nil || tree.repeat(o.lookup) != o }) {
			return kept.script, nil
		}
		s.files, s.bytes = before, size
	}
	tree := &observedTree{files: files}
	script, err := javascript.Bundle(s.ctx, tree, entry)
	if err == nil {
		c.saveBundle(name, keptBundle{tree.distinct(), script})
	}
	return script, err
}

// An observedTree notes each lookup in a folder.
type observedTree struct {
	files *importedFiles

	mu           sync.Mutex
	observations []observation
}

// Open implements [fs.FS]. The bundler has no use for it, and what it gave would go unobserved.
func (*observedTree) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

// Stat implements [fs.StatFS].
func (t *observedTree) Stat(name string) (fs.FileInfo, error) {
	info, err := t.files.Stat(name)
	kind := "file"
	if err == nil && info.IsDir() {
		kind = "folder"
	}
	t.observe(lookup{statLookup, name}, kind, err)
	return info, err
}

// ReadFile implements [fs.ReadFileFS].
func (t *observedTree) ReadFile(name string) ([]byte, error) {
	content, err := t.files.ReadFile(name)
	t.observe(lookup{readLookup, name}, fmt.Sprintf("%x", blake3.Sum256(content)), err)
	return content, err
}

// RealPath implements [javascript.LinkedFS].
func (t *observedTree) RealPath(name string) (string, error) {
	resolved, err := t.files.RealPath(name)
	t.observe(lookup{realPathLookup, name}, resolved, err)
	return resolved, err
}

func (t *observedTree) observe(l lookup, result string, err error) {
	if err != nil {
		result = ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.observations = append(t.observations, observation{l, result})
}

// repeat makes a lookup again, while nothing else uses the tree.
func (t *observedTree) repeat(l lookup) observation {
	switch l.Kind {
	case statLookup:
		_, _ = t.Stat(l.Name)
	case readLookup:
		_, _ = t.ReadFile(l.Name)
	default:
		_, _ = t.RealPath(l.Name)
	}
	return t.observations[len(t.observations)-1]
}

// distinct keeps the observations' order, so no lookup is repeated once the reason for it has gone. It also
// keeps both results of one that changed while the bundler ran, and no tree will match those.
func (t *observedTree) distinct() (kept []observation) {
	seen := map[observation]bool{}
	for _, o := range t.observations {
		if !seen[o] {
			kept, seen[o] = append(kept, o), true
		}
	}
	return kept
}

// loadBundle reads a checksum, a line of JSON and the script.
func (c *cache) loadBundle(name string) (kept keptBundle, ok bool) {
	const sumBytes = 32
	data, err := os.ReadFile(filepath.Join(c.dir, name, keptBundleFile))
	if err != nil || len(data) < sumBytes || [sumBytes]byte(data) != blake3.Sum256(data[sumBytes:]) {
		return kept, false
	}
	_ = os.Chtimes(filepath.Join(c.dir, name), time.Time{}, time.Now())
	list, script, _ := bytes.Cut(data[sumBytes:], []byte("\n"))
	kept.script = script
	return kept, json.Unmarshal(list, &kept.observations) == nil
}

// saveBundle needs no lock and no sync, as the checksum catches a torn file, and a failure only costs bundling again.
func (c *cache) saveBundle(name string, kept keptBundle) {
	if slices.ContainsFunc(kept.observations, func(o observation) bool { return !utf8.ValidString(o.Name + o.Result) }) {
		return // JSON would alter it
	}
	if err := os.Mkdir(filepath.Join(c.dir, name), 0o700); !errors.Is(err, fs.ErrExist) {
		defer prune.To(c.dir, c.limit, c.removeIdle)
	}
	list, _ := json.Marshal(kept.observations) // strings always encode
	content := slices.Concat(list, []byte("\n"), kept.script)
	sum := blake3.Sum256(content)
	_ = os.WriteFile(filepath.Join(c.dir, name, keptBundleFile), append(sum[:], content...), 0o600)
}

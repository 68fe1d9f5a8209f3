package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/realpath"
)

// ScenarioFolder holds a program's scenarios, and is no part of its source.
const ScenarioFolder = "scenarios"

// neverSource matches version control, keys, built modules, exported runs, and what editors leave.
const neverSource = ".git .hg .svn .jj .env .env.* *.wasm *.exe *.rssrun .DS_Store .idea .vscode .venv .direnv .*.sw? .#* *~"

// addTree adds what is source in a folder, at any depth.
func (s *snapshot) addTree(dir string) error {
	if s.trees[dir] {
		return nil
	}
	s.trees[dir] = true
	w, err := s.openTree(dir)
	if err != nil {
		return err
	}
	defer w.root.Close()
	return w.folder(".", dir)
}

// A walk reads one tree. A link inside it is read as what it leads to.
type walk struct {
	*snapshot
	root    *fsconfine.Root
	skipped []string
	open    []string // the folders being read, to notice a link that leads back
}

func (s *snapshot) openTree(dir string) (*walk, error) {
	root, err := fsconfine.Open(dir)
	if err != nil {
		return nil, unreadable(dir, err)
	}
	root.Guard = func(name string, _ fsconfine.Access) error {
		if slices.ContainsFunc(s.private, func(private string) bool { return realpath.Within(filepath.Join(root.Dir(), name), private) }) {
			return errors.New("it is private to rssrun")
		}
		return nil
	}
	return &walk{snapshot: s, root: root, skipped: append(strings.Fields(neverSource), s.language.output...)}, nil
}

// folder adds the folder at a resolved path, which the author knows as named.
func (w *walk) folder(resolved, named string) error {
	if slices.Contains(w.open, resolved) {
		return fmt.Errorf("%s is a symlink to a folder that holds it; remove the link", named)
	}
	w.open = append(w.open, resolved)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	folder, err := w.root.OpenFolder(resolved)
	if err != nil {
		return unreadable(named, err)
	}
	defer folder.Close()
	entries, err := folder.Entries()
	if err != nil {
		return unreadable(named, err)
	}
	isSource := func(entry fs.DirEntry) bool {
		return w.language.isSource(entry.Name()) && path.Ext(entry.Name()) != ".toml"
	}
	if filepath.Base(named) == ScenarioFolder && named != w.dir && !slices.ContainsFunc(entries, isSource) {
		return nil
	}
	for _, entry := range entries {
		if matchesAny(entry.Name(), w.skipped) {
			continue
		}
		if err := w.entry(folder, entry, filepath.Join(named, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) entry(folder *fsconfine.Folder, entry fs.DirEntry, named string) (err error) {
	if w.entries++; w.entries > maxTreeEntries {
		return fmt.Errorf("the source is too large: it passes %d files at %s; move what the build does not need out of the tree", maxTreeEntries, named)
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if _, done := w.files[named]; done {
		return nil
	}
	resolved := folder.Path(entry.Name())
	if entry.Type()&fs.ModeSymlink != 0 {
		if resolved, err = w.resolve(resolved, named); err != nil {
			return err
		}
	} else if entry.IsDir() {
		return w.folder(resolved, named)
	}
	file, err := w.root.OpenFile(resolved)
	if kind, ok := errors.AsType[*fsconfine.KindError](err); ok && kind.Mode.IsDir() {
		return w.folder(resolved, named)
	} else if errors.Is(err, fs.ErrNotExist) && entry.Type().IsRegular() {
		return nil // an editor's temporary file
	} else if err != nil {
		return unreadable(named, err)
	}
	defer file.Close()
	if isBuilt(file) {
		return nil
	}
	return w.read(named, file)
}

func (w *walk) resolve(name, named string) (string, error) {
	resolved, err := w.root.Resolve(name)
	if errors.Is(err, fsconfine.ErrOutside) {
		return "", fmt.Errorf("%s is a symlink or path that leads outside the source tree %s; copy what it leads to", named, w.root.Dir())
	} else if err != nil {
		return "", unreadable(named, err)
	}
	return resolved, nil
}

// isBuilt knows, under any name, a native executable and a module that Build made.
func isBuilt(file *fsconfine.File) bool {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // a shorter file is neither
	switch string(magic[:]) {
	case "\x7fELF", "\xcf\xfa\xed\xfe":
		return true
	case "\x00asm":
		tail := make([]byte, 128)
		_, _ = file.ReadAt(tail, max(0, file.Info.Size()-int64(len(tail))))
		return bytes.Contains(tail, []byte(stampName))
	}
	return false
}

func unreadable(named string, err error) error {
	if kind, ok := errors.AsType[*fsconfine.KindError](err); ok && !kind.Mode.IsDir() {
		return fmt.Errorf("%s is a special file (a FIFO, socket or device), not a regular file; move it out of the source tree", named)
	}
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot read %s: %w", named, err)
}

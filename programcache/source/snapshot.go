package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/blake3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	maxTreeBytes   = 256 << 20
	maxTreeEntries = 50_000
)

// A snapshot is a program's source, in memory. No file is read twice. It is not
// safe for concurrent use.
type snapshot struct {
	dir   string            // the program's folder: real and absolute
	file  string            // the file in dir that was named, or ""
	files map[string][]byte // by absolute path; a language may add or rewrite some

	ctx      context.Context
	language *language
	private  []string
	cacheDir string // as in Options
	trees    map[string]bool
	bytes    int64
	entries  int
}

func newSnapshot(ctx context.Context, l *language, dir, file string, private []string) *snapshot {
	s := &snapshot{ctx: ctx, language: l, dir: dir, file: file, files: map[string][]byte{}, trees: map[string]bool{}}
	for _, path := range private {
		// A program may lie in a private folder, if that is where the user points.
		if parent, name, err := locate(path); err == nil && !realpath.Within(dir, filepath.Join(parent, name)) {
			s.private = append(s.private, filepath.Join(parent, name))
		}
	}
	return s
}

// addFile adds one file and returns its content. A link may not lead out of
// tree, a folder above it. A missing file gives fs.ErrNotExist.
func (s *snapshot) addFile(tree, path string) ([]byte, error) {
	if content, ok := s.files[path]; ok {
		return content, nil
	}
	w, err := s.openTree(tree)
	if err != nil {
		return nil, err
	}
	defer w.root.Close()
	name, err := filepath.Rel(tree, path)
	if err != nil {
		return nil, err
	}
	resolved, err := w.resolve(filepath.ToSlash(name), path)
	if err != nil {
		return nil, err
	}
	file, err := w.root.OpenFile(resolved)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	err = s.read(path, file)
	return s.files[path], err
}

func (s *snapshot) read(path string, file *fsconfine.File) error {
	size := file.Info.Size()
	if s.bytes += size; s.bytes > maxTreeBytes {
		return fmt.Errorf("the source is too large: it passes %d MiB at %s; move what the build does not need out of the tree", maxTreeBytes>>20, path)
	}
	content := make([]byte, size)
	n, err := io.ReadFull(file, content)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) { // it shrinks if an editor is saving it
		return unreadable(path, err)
	}
	content = content[:n]
	if s.language.isSource(path) {
		if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
			return unreadable(path, err)
		}
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	s.files[path] = content
	return nil
}

// digest covers the language, the entry, and each file's content and path from
// the program's folder.
func (s *snapshot) digest() string {
	files := s.relativeTo(s.dir)
	hash := blake3.New()
	fmt.Fprintf(hash, "%s %q\n", s.language.name, s.file)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(hash, "%q %d\n", name, len(files[name]))
		_, _ = hash.Write(files[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// relativeTo returns the files by their slash-separated paths from dir. One on another volume keeps its own.
func (s *snapshot) relativeTo(dir string) map[string][]byte {
	files := make(map[string][]byte, len(s.files))
	for path, content := range s.files {
		if name, err := filepath.Rel(dir, path); err == nil {
			path = name
		}
		files[filepath.ToSlash(path)] = content
	}
	return files
}

// top returns the deepest folder that holds every file.
func (s *snapshot) top() string {
	top := s.dir
	for path := range s.files {
		for !realpath.Within(path, top) && filepath.Dir(top) != top {
			top = filepath.Dir(top)
		}
	}
	return top
}

// writeFiles puts files, named by slash-separated paths, into a folder that exists.
func writeFiles(dir string, files map[string][]byte, mode os.FileMode) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, mode); err != nil {
			return err
		}
	}
	return nil
}

// findAbove finds a file on disk in dir or a folder above it.
func findAbove(dir, name string) string {
	return climb(dir, name, func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && !info.IsDir()
	})
}

// above finds a file of the snapshot in the program's folder or one above it.
func (s *snapshot) above(name string) string {
	return climb(s.dir, name, func(path string) bool { return s.files[path] != nil })
}

func climb(dir, name string, found func(path string) bool) string {
	for ; !found(filepath.Join(dir, name)); dir = filepath.Dir(dir) {
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
	return filepath.Join(dir, name)
}

package files

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// A source is an open file or artifact.
type source struct {
	io.ReadSeekCloser
	size int64
}

// A location is a resolved path, or an artifact's address.
type location struct {
	path     string
	alias    string // the path as it was named, if a symlink made it another
	artifact bool
	origin   *location // the file that an artifact is a backup of, if any
}

// mustBeText is false for a command's output, which is shown whatever it holds.
func (at location) mustBeText() bool { return !at.artifact || at.origin != nil }

// Origin names the file of which an artifact is a backup, as [tool.Action] does
// in Path and Alias. It uses only the call's Recall.
func Origin(call tool.Call, artifact string) (path, alias string, found bool) {
	return strings.Cut(recall(call, originKey(artifacts.Scheme+strings.TrimPrefix(artifact, artifacts.Scheme))), "\x00")
}

func (t *toolset) locate(call tool.Call, path string, access fsconfine.Access) (location, error) {
	if strings.HasPrefix(path, artifacts.Scheme) {
		at := location{path: path, artifact: true}
		if file, alias, found := Origin(call, path); found {
			at.origin = &location{path: file, alias: alias}
		}
		return at, nil
	}
	// Taken literally, this would make a folder called "~", which is perilous to remove.
	if rest, found := strings.CutPrefix(path, "~/"); found {
		home, err := os.UserHomeDir()
		if err != nil {
			return location{}, fsconfine.ErrOutside
		}
		path = filepath.Join(home, rest)
	}
	resolve := t.Root.Resolve
	if access == fsconfine.Read {
		resolve = t.Root.ResolveToRead
	}
	resolved, err := resolve(path)
	at := location{path: resolved}
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.Root.Dir(), path)
	}
	named, _ := filepath.Rel(t.Root.Dir(), path)
	if !filepath.IsLocal(named) && filepath.IsAbs(resolved) {
		named = filepath.Clean(path)
	}
	if (filepath.IsLocal(named) || filepath.IsAbs(named)) && filepath.ToSlash(named) != resolved {
		at.alias = filepath.ToSlash(named)
	}
	return at, err
}

func (t *toolset) open(at location) (source, error) {
	if !at.artifact {
		file, err := t.Root.OpenFile(at.path)
		if err != nil {
			return source{}, t.withSuggestion(at.path, err)
		}
		return source{file, file.Info.Size()}, nil
	}
	if t.Artifacts != nil {
		reader, err := t.Artifacts.Open(at.path)
		if err == nil {
			return source{reader, reader.Size()}, nil
		}
		if !errors.Is(err, artifacts.ErrNotFound) {
			return source{}, err
		}
	}
	return source{}, tool.Errorf(tool.NotFound, "this run has no artifact %s", printable(at.path))
}

// isFolder tells a folder from something that can be opened, and fails on anything else.
func (t *toolset) isFolder(at location) (bool, error) {
	src, err := t.open(at)
	if err == nil {
		_ = src.Close()
	} else if foundFolder(err) {
		return true, nil
	}
	return false, err
}

func foundFolder(err error) bool {
	kind, ok := errors.AsType[*fsconfine.KindError](err)
	return ok && kind.Mode.IsDir()
}

// until returns the source as a reader that ends with ctx, and at the size that
// the source had when opened, however fast it grows.
func (s source) until(ctx context.Context) io.Reader {
	return io.LimitReader(contextReader{ctx, s}, s.size)
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

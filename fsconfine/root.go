// Package fsconfine keeps what a run does to files inside its workspace.
package fsconfine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrOutside reports a path that leaves the workspace, as written or through a symlink.
var ErrOutside = errors.New("outside the workspace")

const (
	maxPathBytes = 4096
	maxSymlinks  = 40
)

// An Access is what a caller wants to do with a path.
type Access int

// The kinds of [Access].
const (
	Read Access = iota
	Write
)

// A Root is a workspace. It is safe for concurrent use.
//
// Only [Root.Resolve] follows symlinks. Every other method takes a path that
// Resolve returned and refuses a symlink in any part of it, so the path that was
// judged is the path that is used. A Root does not stop at mount points, nor
// stop a file from being read through a hard link.
type Root struct {
	// Guard, if set before first use, is asked about every file and folder that
	// is opened, listed, created or replaced. It gets a resolved path, from many
	// goroutines at once, and its error is returned as it is.
	Guard func(path string, access Access) error
	// GuardOutside, if set before first use, is the Guard for reading beyond the workspace:
	// see [Root.ResolveToRead]. It gets a real, absolute path. Nothing there is ever written.
	GuardOutside func(path string) error

	handle  *os.Root
	dir     string
	asGiven string // dir, before its symlinks were resolved
}

// Open opens the workspace in dir.
func Open(dir string) (*Root, error) {
	asGiven, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", dir, err)
	}
	resolved, err := filepath.EvalSymlinks(asGiven)
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", dir, cause(err))
	}
	handle, err := os.OpenRoot(asFolder(resolved))
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", dir, cause(err))
	}
	return &Root{handle: handle, dir: resolved, asGiven: asGiven}, nil
}

// Dir returns the workspace's absolute path, with symlinks resolved.
func (r *Root) Dir() string { return r.dir }

// Close releases the workspace.
func (r *Root) Close() error { return r.handle.Close() }

// Resolve returns the one name of path within the workspace: relative,
// slash-separated, free of symlinks, and "." for the workspace itself. The path
// may be relative or absolute, and need not exist. Nothing outside the workspace
// is looked at: a path that ends there gives [ErrOutside].
func (r *Root) Resolve(path string) (string, error) {
	fail := func(err error) (string, error) { return "", pathError("resolve", path, err) }
	if len(path) > maxPathBytes {
		return fail(syscall.ENAMETOOLONG)
	}
	at, pending := splitFrom(r.dir, path)
	for links := 0; len(pending) > 0; {
		parent := at
		at, pending = filepath.Join(at, pending[0]), pending[1:]
		if at == r.asGiven {
			at = r.dir
		}
		rel, inside := r.relative(at)
		if !inside || rel == "." {
			continue
		}
		info, err := r.handle.Lstat(rel)
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if err != nil {
			return fail(err)
		}
		if links++; links > maxSymlinks {
			return fail(syscall.ELOOP)
		}
		target, err := r.handle.Readlink(rel)
		if err != nil {
			return fail(err)
		}
		var parts []string
		at, parts = splitFrom(parent, target)
		pending = append(parts, pending...)
	}
	rel, inside := r.relative(at)
	if !inside {
		return fail(ErrOutside)
	}
	return filepath.ToSlash(rel), nil
}

func (r *Root) relative(abs string) (rel string, inside bool) {
	rel, err := filepath.Rel(r.dir, abs)
	return rel, err == nil && filepath.IsLocal(rel)
}

// splitFrom returns where path starts, when read in dir, and its steps from there.
func splitFrom(dir, path string) (start string, steps []string) {
	volume := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(volume):])
	if volume != "" || strings.HasPrefix(rest, "/") {
		dir = volume + string(filepath.Separator)
	}
	return dir, strings.Split(rest, "/")
}

// permit is the one gate in front of every access.
func (r *Root) permit(path string, access Access) error {
	if r.GuardOutside != nil && filepath.IsAbs(path) {
		return r.permitAbsolute(path, access)
	}
	if !fs.ValidPath(strings.ToValidUTF8(path, "_")) {
		return pathError("open", path, fs.ErrInvalid)
	}
	if r.Guard == nil {
		return nil
	}
	return r.Guard(path, access)
}

// asFolder spells a path so that opening it fails, and cannot block, unless it is a folder.
func asFolder(path string) string { return path + string(filepath.Separator) + "." }

func pathError(op, path string, err error) error {
	return &fs.PathError{Op: op, Path: path, Err: cause(err)}
}

func cause(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapped.Err
	}
	return err
}

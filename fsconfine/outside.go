package fsconfine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// ResolveToRead is [Root.Resolve] for a path that will only be read. One that
// leads to what [Root.GuardOutside] allows is returned as an absolute path, free of
// symlinks, which [Root.OpenFile] and [Root.OpenFolder] take. Any other path outside
// the workspace gives [ErrOutside], which does not tell where it leads.
func (r *Root) ResolveToRead(path string) (string, error) {
	resolved, err := r.Resolve(path)
	if r.GuardOutside == nil || !errors.Is(err, ErrOutside) {
		return resolved, err
	}
	target, links := realpath.Follow(realpath.From(r.dir, path))
	// These links would lead from this process, and not from a command.
	if slices.ContainsFunc(links, func(link string) bool { return realpath.Within(link, "/proc", "/dev") }) {
		return "", err
	}
	if rel, inside := r.relative(target); inside {
		if slices.ContainsFunc(links, func(link string) bool { return r.permitAbsolute(link, Read) != nil }) {
			return "", err
		}
		return filepath.ToSlash(rel), nil
	}
	if refusal := r.GuardOutside(target); errors.Is(refusal, ErrOutside) {
		return "", err
	} else if refusal != nil {
		return "", refusal
	}
	return filepath.ToSlash(target), nil
}

// permitAbsolute is permit for an absolute path, which a walk from above also gives to the workspace's own files.
func (r *Root) permitAbsolute(path string, access Access) error {
	native := filepath.FromSlash(path)
	if access != Read || filepath.Clean(native) != native {
		return pathError("open", path, ErrOutside)
	}
	if rel, inside := r.relative(native); inside {
		return r.permit(filepath.ToSlash(rel), Read)
	}
	return r.GuardOutside(native)
}

// origin opens the folder that a resolved path starts at, and returns the names that lead on from there.
func (r *Root) origin(dir string) (*Folder, []string, error) {
	folder := &Folder{root: r, handle: r.handle, path: "."}
	if filepath.IsAbs(dir) {
		folder.path = filepath.VolumeName(dir) + "/"
		var err error
		if folder.handle, err = os.OpenRoot(folder.path); err != nil {
			return nil, nil, pathError("open", dir, err)
		}
		dir = strings.TrimPrefix(dir, folder.path)
	}
	if dir == "." || dir == "" {
		return folder, nil, nil
	}
	return folder, strings.Split(dir, "/"), nil
}

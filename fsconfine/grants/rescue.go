package grants

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Rescue moves what may be the user's out of a [Scratch] in which no command runs any more, to the same
// names under the folder to. That is whatever has content at the top of the home, under a name with no dot,
// and each file from before the scratch was made, since a move keeps a file's time.
// It reports whether there was anything.
func Rescue(dir, to string) (rescued bool, err error) {
	s := scratchAt(dir)
	made, err := os.Stat(filepath.Join(dir, "id"))
	if err != nil { // no command has run
		return false, nil
	}
	move := func(path string) {
		target := filepath.Join(to, strings.TrimPrefix(path, dir))
		if failure := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(path, target)); failure != nil {
			err = errors.Join(err, failure)
		} else {
			rescued = true
		}
	}
	entries, _ := os.ReadDir(s.home)
	for _, entry := range entries {
		if path := filepath.Join(s.home, entry.Name()); entry.Name()[0] != '.' && hasContent(path) {
			move(path)
		}
	}
	for _, folder := range []string{s.home, s.temp, s.systemTemp} {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
			if path == filepath.Join(s.home, ".cache") { // what is unpacked there is old too
				return fs.SkipDir
			}
			if info := fileWithContent(entry); info != nil && info.ModTime().Before(made.ModTime()) {
				move(path)
			}
			return nil
		})
	}
	return rescued, err
}

// hasContent tells a command's work from the sandbox's mount points and links.
func hasContent(path string) (found bool) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, _ error) error {
		if found = fileWithContent(entry) != nil; found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func fileWithContent(entry fs.DirEntry) fs.FileInfo {
	if entry != nil && entry.Type().IsRegular() {
		if info, err := entry.Info(); err == nil && info.Size() > 0 {
			return info
		}
	}
	return nil
}

package sandbox

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// clearWay readies a path in a backed zone for a mount point or a link. Commands of an
// earlier sandbox wrote there, and a link of theirs would lead out to the host's tree.
// What is in the way is renamed, so nothing is lost.
func clearWay(l layout, path string, kind fs.FileMode) error {
	zone := l.around(path)
	if l.Backing[zone] == "" {
		return nil
	}
	if parent := filepath.Dir(path); parent != zone {
		if err := clearWay(l, parent, fs.ModeDir); err != nil {
			return err
		}
	}
	target := newRoot + path
	info, err := os.Lstat(target)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	if destination, _ := os.Readlink(target); info.Mode().Type() == kind && (kind != fs.ModeSymlink || destination == l.Links[path]) {
		return nil
	}
	return os.Rename(target, target+"."+rand.Text()[:8])
}

func mountPointKind(folder bool) fs.FileMode {
	if folder {
		return fs.ModeDir
	}
	return 0
}

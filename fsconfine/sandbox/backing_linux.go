package sandbox

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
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

// mountHomeScaffolds adds to scaffolds the folders of the home that only lead to a grant. They
// pass for the user's own, so a file that was moved there would be lost with the private home.
// Folders with a dot are where programs keep their state, and stay writable.
func mountHomeScaffolds(l layout, scaffolds []string) ([]string, error) {
	for path := range l.all() {
		name, _, deeper := strings.Cut(strings.TrimPrefix(path, l.Home+"/"), "/")
		top := filepath.Join(l.Home, name)
		if l.around(path) != l.Home || !deeper || name[0] == '.' || slices.Contains(scaffolds, top) {
			continue
		}
		err := inOrder(
			func() error { return clearWay(l, top, fs.ModeDir) },
			func() error { return makeMountPoint(newRoot+top, true) },
			func() error { return mountEmpty(newRoot+top, "755") },
		)
		if err != nil {
			return nil, err
		}
		scaffolds = append(scaffolds, top)
	}
	return scaffolds, nil
}

// mountOverlay shows source at target, and keeps what is written there in the folder changes.
// It reports whether the kernel and the file systems allow that.
func mountOverlay(source, target, changes string) bool {
	var folders []any
	for _, path := range []string{source, filepath.Join(changes, overlayUpper), filepath.Join(changes, overlayWork)} {
		// By descriptor, since another sandbox's commands may be putting links on the way.
		fd, err := openExactly(path)
		if err != nil {
			return false
		}
		defer unix.Close(fd)
		folders = append(folders, fmt.Sprint(oldRoot, "/proc/self/fd/", fd))
	}
	err := mount("overlay", target, unix.MS_NOSUID|unix.MS_NODEV, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", folders...))
	// A kernel that cannot use the work folder mounts read-only.
	if err != nil || unix.Access(target, unix.W_OK) != nil {
		return err == nil
	}
	_ = os.Mkdir(fmt.Sprint(folders[2], "/", overlayProof), 0o700) // without it, the overlay goes unused
	return true
}

package sandbox

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// bind mounts source, with all the mounts beneath it, on target.
func bind(source, target string, attributes uint64) error {
	return bindAt(unix.AT_FDCWD, source, target, attributes)
}

// bindAt is bind for paths that start at an open folder.
func bindAt(dir int, source, target string, attributes uint64) error {
	from, err := openExactlyAt(dir, source)
	if err != nil {
		return err
	}
	defer unix.Close(from)
	to, err := openExactlyAt(dir, target)
	if err != nil {
		return err
	}
	defer unix.Close(to)
	const wholeTree = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(from, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|wholeTree)
	if err != nil {
		return pathError("bind", source, err)
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", wholeTree, &unix.MountAttr{Attr_set: attributes}); err != nil {
		return pathError("restrict", source, err)
	}
	return pathError("mount on", target, unix.MoveMount(tree, "", to, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH))
}

// openExactly follows no symbolic link. A layout's paths have none, so one
// that is there now was put there to lead elsewhere.
func openExactly(path string) (int, error) { return openExactlyAt(unix.AT_FDCWD, path) }

func openExactlyAt(dir int, path string) (int, error) {
	fd, err := unix.Openat2(dir, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	return fd, pathError("open", path, err)
}

func mount(fileSystem, target string, flags uintptr, options string) error {
	return pathError("mount on", target, unix.Mount(fileSystem, target, fileSystem, flags, options))
}

func mountEmpty(target, mode string) error {
	return mount("tmpfs", target, unix.MS_NOSUID|unix.MS_NODEV, "size=25%,mode="+mode)
}

// seal makes one mount read-only, and leaves those beneath it alone.
func seal(path string) error {
	return pathError("seal", path, unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: readOnly}))
}

func pivot(root, putOld string) error {
	return pathError("pivot to", root, unix.PivotRoot(root, putOld))
}

func makeMountPoint(path string, folder bool) error {
	if folder {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || exists(path) {
		return err
	}
	return os.WriteFile(path, nil, 0o644)
}

func pathError(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: operation, Path: path, Err: err}
}

func isMissing(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

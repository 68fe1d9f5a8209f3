package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
)

// While the sandbox's tree is built, it and the host's lie side by side.
const oldRoot, newRoot = "/old", "/new"

const (
	inert    = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// enterNamespaces fills the helper's new namespaces: with a tree that holds
// only the layout, and with a loopback. It notes each writable folder's underside.
func enterNamespaces(p plan, undersides map[string]int) error {
	err := inOrder(
		func() error { return mount("", "/", unix.MS_REC|unix.MS_PRIVATE, "") },
		// Any folder will do as a stage, since the pivot uncovers it again.
		func() error { return mountEmpty("/dev", "755") },
		func() error { return errors.Join(os.Mkdir("/dev"+oldRoot, 0o755), os.Mkdir("/dev"+newRoot, 0o755)) },
		func() error { return pivot("/dev", "/dev"+oldRoot) },
		func() error { return buildTree(p.Layout, undersides) },
		func() error { return os.NewSyscallError("umount", unix.Unmount(oldRoot, unix.MNT_DETACH)) },
		func() error { return os.Chdir(newRoot) },
		func() error { return pivot(".", ".") },
		func() error { return os.NewSyscallError("umount", unix.Unmount(".", unix.MNT_DETACH)) },
		func() error { return os.Chdir("/") },
	)
	if err != nil || p.Network {
		return err
	}
	return raiseLoopback()
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func buildTree(l layout, undersides map[string]int) error {
	if err := mountEmpty(newRoot, "755"); err != nil {
		return err
	}
	scaffolds := []string{"/dev"}
	if !l.at("/").showsHost() {
		scaffolds = append(scaffolds, "/")
	}
	for path, kind := range l.all() {
		source, target := filepath.Join(oldRoot, path), filepath.Join(newRoot, path)
		if kind != private && !exists(source) {
			continue
		}
		folder := kind == private || isFolder(source)
		if !l.Zones[l.around(path)].showsHost() {
			if err := clearWay(l, path, mountPointKind(folder)); err != nil {
				return err
			}
			if err := makeMountPoint(target, folder); err != nil {
				return err
			}
		}
		var err error
		switch {
		case kind == private && l.Backing[path] != "":
			err = mountTwice(oldRoot+l.Backing[path], path, inert, undersides)
			if err == nil && path == l.Home {
				scaffolds, err = mountHomeScaffolds(l, scaffolds)
			}
		case kind == private:
			err = mountPrivate(path)
		case kind == hidden && folder:
			err, scaffolds = mountEmpty(target, "111"), append(scaffolds, path)
		case kind == hidden:
			err = coverFile(oldRoot, target)
		case kind == writable:
			err = mountWritable(path, undersides)
		case kind == readable && l.Overlays[path] != "" && mountOverlay(source, target, oldRoot+l.Overlays[path]):
		default:
			err = bind(source, target, inert|readOnly)
		}
		if err != nil {
			return err
		}
	}
	for path, destination := range l.Links {
		if target := newRoot + path; !l.at(path).showsHost() {
			if err := clearWay(l, path, os.ModeSymlink); err != nil {
				return err
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.Symlink(destination, target)); err != nil && !errors.Is(err, os.ErrExist) {
				return err
			}
		}
	}
	for _, path := range scaffolds {
		if err := seal(newRoot + path); err != nil {
			return err
		}
	}
	return nil
}

// pins returns, for each writable or backed zone, what must stay where it is: the
// folders and links that lead to the zones inside it.
func pins(l layout) map[string][]string {
	byZone := map[string][]string{}
	add := func(zone, path string) {
		for ; (l.Zones[zone] == writable || l.Backing[zone] != "") && path != zone; path = filepath.Dir(path) {
			byZone[zone] = append(byZone[zone], path)
		}
	}
	for path := range l.Zones {
		add(l.around(path), filepath.Dir(path))
	}
	for _, link := range l.GuardedLinks {
		add(l.around(link), link)
	}
	for zone, paths := range byZone {
		slices.Sort(paths)
		byZone[zone] = slices.Compact(paths)
	}
	return byZone
}

func mountWritable(path string, undersides map[string]int) error {
	source := filepath.Join(oldRoot, path)
	attributes := uint64(inert)
	if info, err := os.Stat(source); err == nil && (info.Mode()&os.ModeDevice != 0 || realpath.Within(path, "/dev") && !realpath.Within(path, "/dev/shm")) {
		attributes = unix.MOUNT_ATTR_NOSUID | readOnly // a device can be written all the same
	}
	return mountTwice(source, path, attributes, undersides)
}

// mountTwice keeps a folder's mount underneath open for [pin].
func mountTwice(source, path string, attributes uint64, undersides map[string]int) error {
	target := filepath.Join(newRoot, path)
	if err := bind(source, target, attributes); err != nil || !isFolder(source) {
		return err
	}
	underside, err := openExactly(target)
	if err != nil {
		return err
	}
	undersides[path] = underside
	return bind(source, target, attributes)
}

func mountPrivate(path string) error {
	switch path {
	case "/proc":
		return mount("proc", newRoot+path, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	case "/dev":
		return mountDevices()
	}
	return mountEmpty(newRoot+path, "1777")
}

func mountDevices() error {
	const dev = newRoot + "/dev"
	if err := mountEmpty(dev, "755"); err != nil {
		return err
	}
	var problems []error
	for _, device := range devices {
		if exists(oldRoot + device) {
			problems = append(problems, makeMountPoint(newRoot+device, false), bind(oldRoot+device, newRoot+device, unix.MOUNT_ATTR_NOSUID|readOnly))
		}
	}
	for name, destination := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		problems = append(problems, os.Symlink(destination, dev+"/"+name))
	}
	return errors.Join(errors.Join(problems...), os.Mkdir(dev+"/pts", 0o755),
		mount("devpts", dev+"/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620,max=256"))
}

// coverFile mounts a device where devices are forbidden, which not even root
// can open. An empty file would pass for the real one, and get committed.
func coverFile(root, target string) error { return bind(root+os.DevNull, target, inert|readOnly) }

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("raising the loopback: %w", err)
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo") // fails only for a long name
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("raising the loopback: %w", err)
	}
	// Root's tests expect low ports to work, and this loopback is the run's own.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	return nil
}

package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const hostMemory = "/dev/shm"

// A sharedMemory is the folder in /dev/shm that the second tier's commands have in its place, or "" in the first tier.
// Landlock closes the rest. The referee hears the calls that make, move or remove a name, or that follow no symlink,
// and makes them in this folder. It leaves a symlink at each name that is free, for the calls that it does not hear.
type sharedMemory string

func (p plan) sharedMemory() sharedMemory {
	if p.Tier != TierLandlock {
		return ""
	}
	return sharedMemory(fmt.Sprintf("%s/rssrun-%x", hostMemory, p.Marks.Lowest))
}

// sharedMemoryRules pick those calls by their flags, so that opening an ordinary file to read it costs nothing.
func sharedMemoryRules() []rule {
	const other = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOCTTY // as grep and tar have
	byPath := is(0, unix.AT_FDCWD)
	rules := []rule{
		on("open", ask, hasAny(1, unix.O_CREAT)),
		on("openat", ask, hasAny(2, unix.O_CREAT)),
		on("link rename unlink", ask),
		on("linkat renameat renameat2", ask, byPath),
		on("unlinkat", ask, byPath, is(2, 0)),
	}
	for _, flags := range []uint32{unix.O_NOFOLLOW | unix.O_CLOEXEC, unix.O_NOFOLLOW | unix.O_RDWR} { // those of shm_open and sem_open
		rules = append(rules, on("open", ask, masked(1, flags|other, flags)), on("openat", ask, byPath, masked(2, flags|other, flags)))
	}
	return rules
}

// create cannot fail a sandbox: where /dev/shm is missing or read-only, commands go without it, as they would outside.
func (m sharedMemory) create() { _ = os.Mkdir(string(m), 0o700) }

func (m sharedMemory) remove() {
	if m == "" || os.RemoveAll(string(m)) != nil {
		return
	}
	entries, _ := os.ReadDir(hostMemory)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			m.withdraw(filepath.Join(string(m), entry.Name()))
		}
	}
}

func publicName(path string) string { return filepath.Join(hostMemory, filepath.Base(path)) }

// publish leaves a name alone that another program has.
func (sharedMemory) publish(path string) { _ = os.Symlink(path, publicName(path)) }

func (sharedMemory) withdraw(path string) {
	if target, _ := os.Readlink(publicName(path)); target == path {
		_ = unix.Unlink(publicName(path))
	}
}

// memoryPath returns the commands' own file for the path that two arguments name,
// or "" unless that is a name in /dev/shm that no grant covers.
func (r referee) memoryPath(q question, first int) string {
	path, _ := q.caller.readString(q.arguments[first+1])
	folder, name := filepath.Split(path)
	if filepath.Clean(folder) == "." {
		folder, _ = q.caller.startOf(int(int32(q.arguments[first])), path)
	}
	if filepath.Clean(folder) != hostMemory || slices.Contains([]string{"", ".", ".."}, name) {
		return ""
	}
	if kind := r.layout.at(publicName(name)); kind == writable || kind != absent && exists(publicName(name)) {
		return ""
	}
	return filepath.Join(string(r.memory), name)
}

func (r referee) openMemory(q question, path string) {
	o := opening{r, q, int(int32(q.arguments[2])), r.current.Load()}
	fd, err := o.openPath(path)
	if err != nil {
		r.reply(q, 0, err)
		return
	}
	if o.has(unix.O_CREAT) {
		r.memory.publish(path)
	}
	o.handOver(fd)
}

// linkMemory serves sem_open, which fills a file before it gives it its name.
func (r referee) linkMemory(q question, path string) {
	var err error = unix.EXDEV
	if to := r.memoryPath(q, 2); to != "" {
		if err = unix.Link(path, to); err == nil {
			r.memory.publish(to)
		}
	}
	r.reply(q, 0, err)
}

func (r referee) unlinkMemory(q question, path string) {
	r.memory.withdraw(path)
	r.reply(q, 0, unix.Unlink(path))
}

func (r referee) renameMemory(q question, path string) {
	var err error
	flags := uint(q.arguments[4] &^ unix.RENAME_WHITEOUT)
	if to := r.memoryPath(q, 2); to == "" {
		err = r.moveOut(q, path, flags&unix.RENAME_NOREPLACE)
	} else if err = unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, to, flags); err == nil {
		r.memory.publish(to)
	}
	if !exists(path) {
		r.memory.withdraw(path)
	}
	r.reply(q, 0, err)
}

// moveOut copies a file to another file system. Told EXDEV, mv would move the symlink, and lose the file.
func (r referee) moveOut(q question, path string, flags uint) error {
	to, err := r.openEntry(q, 2)
	if err != nil {
		return err
	}
	defer unix.Close(to.folder)
	if r.current.Load().holdsOriginal(to.path) || !r.stillWaits(q) {
		return unix.EBUSY
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	draft := ".rssrun-" + rand.Text()
	fd, err := unix.Openat(to.folder, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	copied := os.NewFile(uintptr(fd), draft)
	_, err = io.Copy(copied, source)
	if err = errors.Join(err, copied.Chmod(info.Mode().Perm()), copied.Close()); err == nil {
		err = unix.Renameat2(to.folder, draft, to.folder, to.name, flags)
	}
	if err != nil {
		_ = unix.Unlinkat(to.folder, draft, 0)
		return err
	}
	return unix.Unlink(path)
}

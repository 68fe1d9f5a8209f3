package sandbox

import (
	"fmt"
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
		on("openat", ask, byPath, hasAny(2, unix.O_CREAT)),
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

// memoryPaths returns the commands' own files for a call's paths, or nil unless all are names in /dev/shm that no grant covers.
func (r referee) memoryPaths(call pathCall, q question) (paths []string) {
	for i := range call.paths {
		path, _ := q.caller.readString(q.arguments[2*i+1])
		folder, name := filepath.Split(path)
		if filepath.Clean(folder) != hostMemory || slices.Contains([]string{"", ".", ".."}, name) {
			return nil
		}
		if path = filepath.Clean(path); r.layout.at(path) == writable || r.layout.at(path) != absent && exists(path) {
			return nil
		}
		paths = append(paths, filepath.Join(string(r.memory), name))
	}
	return paths
}

func (r referee) openMemory(q question, paths []string) {
	o := opening{r, q, int(int32(q.arguments[2])), r.current.Load()}
	fd, err := o.openPath(paths[0])
	if err != nil {
		r.reply(q, 0, err)
		return
	}
	if o.has(unix.O_CREAT) {
		r.memory.publish(paths[0])
	}
	o.handOver(fd)
}

// linkMemory serves sem_open, which fills a file before it gives it its name.
func (r referee) linkMemory(q question, paths []string) {
	err := unix.Link(paths[0], paths[1])
	if err == nil {
		r.memory.publish(paths[1])
	}
	r.reply(q, 0, err)
}

func (r referee) unlinkMemory(q question, paths []string) {
	r.memory.withdraw(paths[0])
	r.reply(q, 0, unix.Unlink(paths[0]))
}

func (r referee) renameMemory(q question, paths []string) {
	err := unix.Renameat2(unix.AT_FDCWD, paths[0], unix.AT_FDCWD, paths[1], uint(q.arguments[4]&^unix.RENAME_WHITEOUT))
	if err == nil {
		r.memory.publish(paths[1])
		if !exists(paths[0]) {
			r.memory.withdraw(paths[0])
		}
	}
	r.reply(q, 0, err)
}

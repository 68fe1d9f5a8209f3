package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

// An open that can read never continues, since its path could change after the referee has read it.
// The referee takes a handle on the file, judges that by the layout as Landlock would, and opens the handle.

// publicProcessFiles are those in /proc that show nothing more to a reader who may trace the process.
const publicProcessFiles = `cgroup cmdline comm cpuset limits loginuid mountinfo mounts oom_adj oom_score oom_score_adj
	sched schedstat sessionid stat statm status wchan children uid_map gid_map`

// writerPause is how often a FIFO's reader looks for a writer.
const writerPause = 2 * time.Millisecond

// An opening is an open that the referee makes for a caller.
type opening struct {
	referee
	question
	flags int
	now   *layout
}

func (r referee) serveOpen(q question) {
	o := opening{r, q, int(int32(q.arguments[2])), r.current.Load()}
	path, err := q.caller.resolve(int(int32(q.arguments[0])), q.arguments[1], !o.has(unix.O_NOFOLLOW) && !o.has(unix.O_CREAT|unix.O_EXCL))
	if o.flags&unix.O_ACCMODE == unix.O_WRONLY && o.now.originalOf(path) == "" {
		r.letContinue(q)
		return
	}
	fd := -1
	if err == nil {
		fd, err = o.open(path)
	}
	switch {
	case err != nil:
		r.reply(q, 0, err)
	case o.flags&(unix.O_ACCMODE|unix.O_NONBLOCK) == unix.O_RDONLY && isNamedPipe(fd):
		go func() {
			o.awaitWriter(fd)
			o.handOver(fd)
		}()
	default:
		o.handOver(fd)
	}
}

func (o opening) has(flags int) bool { return o.flags&flags == flags }

func (o opening) changes() bool { return o.flags&(unix.O_ACCMODE|unix.O_TRUNC) != 0 }

// handOver closes fd before the caller runs on, or a program that it has written would still be busy.
func (o opening) handOver(fd int) {
	var number int64
	err := unix.SetNonblock(fd, o.has(unix.O_NONBLOCK))
	if err == nil {
		number, err = o.give(o.question, fd, o.flags&unix.O_CLOEXEC)
	}
	unix.Close(fd)
	o.reply(o.question, number, err)
}

// An isOriginal is the refusal to open a key of Copies, under whatever name.
type isOriginal struct{ path string }

func (isOriginal) Error() string { return unix.EACCES.Error() }
func (isOriginal) Unwrap() error { return unix.EACCES }

// open opens a real path, or what commands see in its place.
func (o opening) open(path string) (int, error) {
	fd, err := o.openPath(path)
	var original isOriginal
	switch {
	case !errors.As(err, &original):
		return fd, err
	case o.now.standInFor(original.path) != "":
		return o.openPath(o.now.standInFor(original.path))
	case o.changes():
		return -1, unix.EROFS
	}
	return o.openPath(realpath.Of(o.now.Copies[original.path]))
}

// openPath follows no symlink, and never waits, whatever a command has put at path since it was resolved.
func (o opening) openPath(path string) (int, error) {
	if original := o.now.originalOf(path); original != "" {
		return -1, isOriginal{original}
	}
	folder, err := unix.Openat2(unix.AT_FDCWD, filepath.Dir(path), &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return -1, err
	}
	defer unix.Close(folder)
	how := unix.O_PATH | unix.O_CLOEXEC
	// The folder is held first, so that it is not that of an earlier process with the same ID.
	if pid := processOf(path); pid == 0 || !o.mayTrace(pid) || o.has(unix.O_NOFOLLOW) {
		how |= unix.O_NOFOLLOW
	}
	if !o.stillWaits(o.question) {
		return -1, unix.EINTR
	}
	for again := true; ; again = false {
		handle, err := unix.Openat(folder, filepath.Base(path), how, 0)
		if err == nil {
			defer unix.Close(handle)
			return o.reopen(handle, how&unix.O_NOFOLLOW == 0 && pathOf(handle) == path)
		} else if !errors.Is(err, unix.ENOENT) || !o.has(unix.O_CREAT) {
			return -1, err
		}
		// Another process may make it first.
		if fd, err := o.create(folder, path); !errors.Is(err, unix.EEXIST) || !again {
			return fd, err
		}
	}
}

func (o opening) passedFlags() int {
	const passed = unix.O_ACCMODE | unix.O_TRUNC | unix.O_APPEND | unix.O_SYNC | unix.O_DIRECT | unix.O_NOATIME
	return o.flags&passed | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
}

func (o opening) create(folder int, path string) (int, error) {
	if !o.mayChange(path) || !o.mayChange(filepath.Dir(path)) && filepath.Dir(path) != string(o.memory) {
		return -1, unix.EACCES
	}
	mode, mask := uint32(o.arguments[3]&0o777), uint32(o.caller.umask())
	usual := mask == o.umask // the kernel then applies it, or a default ACL
	if !usual {
		mode &^= mask
	}
	fd, err := unix.Openat(folder, filepath.Base(path), o.passedFlags()|unix.O_CREAT|unix.O_EXCL, mode)
	if err == nil && !usual {
		_ = unix.Fchmod(fd, mode) // some file systems have no modes
	}
	return fd, err
}

// reopen opens the file that handle is, if commands may. Traceable says that it is in /proc, and of one of their own processes.
func (o opening) reopen(handle int, traceable bool) (int, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(handle, &stat); err != nil {
		return -1, err
	}
	path, format := pathOf(handle), stat.Mode&unix.S_IFMT
	switch original := o.now.originalBehind(path, &stat); {
	case o.has(unix.O_CREAT | unix.O_EXCL):
		return -1, unix.EEXIST
	case original != "":
		return -1, isOriginal{original}
	case format == unix.S_IFLNK && o.has(unix.O_NOFOLLOW):
		return -1, unix.ELOOP
	case format == unix.S_IFDIR && o.has(unix.O_CREAT):
		return -1, unix.EISDIR
	case path == "/dev/tty":
		return o.openOwnTerminal()
	case !o.mayOpen(handle, path, format, traceable):
		return -1, unix.EACCES
	}
	return unix.Open(descriptorPath(handle), o.passedFlags(), 0)
}

func (o opening) mayOpen(handle int, path string, format uint32, traceable bool) bool {
	var system unix.Statfs_t
	switch {
	case format == unix.S_IFLNK, unix.Fstatfs(handle, &system) != nil:
		return false
	case system.Type == unix.PROC_SUPER_MAGIC:
		public := processOf(path) == 0 || format == unix.S_IFDIR || isPublicProcessFile(path)
		return realpath.Within(path, "/proc") && !o.changes() && (public || traceable)
	case format == unix.S_IFCHR, format == unix.S_IFBLK:
		if slices.Contains(devices, path) || path == realpath.Of("/dev/ptmx") {
			return true
		}
		return o.layout.at(path) == writable // Landlock could not hold back its ioctls
	}
	// A file that has been removed or replaced is judged by the name that it had, too.
	was := strings.TrimSuffix(path, " (deleted)")
	if o.layout.Unreadable[was] || filepath.IsAbs(was) && o.layout.at(was) == hidden {
		return false
	}
	return o.mayChange(path) || filepath.IsAbs(path) && !o.changes() && o.layout.at(path) == readable
}

// mayTrace reports whether a process is a command's. A child that has not yet run its program has the helper's memory.
func (o opening) mayTrace(pid int) bool {
	if _, member := o.marks.markOf(pid); !member {
		return false
	}
	target := caller{uint32(pid)}
	if target.process() == o.caller.process() {
		return true
	}
	theirs, err := os.Stat(target.proc("exe"))
	ours, ourErr := os.Stat("/proc/self/exe")
	return err == nil && ourErr == nil && !os.SameFile(theirs, ours)
}

// processOf returns the process in whose folder in /proc a path lies, or 0.
func processOf(path string) int {
	rest, inProc := strings.CutPrefix(path, "/proc/")
	name, _, inFolder := strings.Cut(rest, "/")
	if pid, err := strconv.Atoi(name); inProc && inFolder && err == nil {
		return pid
	}
	return 0
}

func isPublicProcessFile(path string) bool {
	return wordlist.Has(publicProcessFiles, filepath.Base(path)) || filepath.Base(filepath.Dir(path)) == "net"
}

// openOwnTerminal answers for /dev/tty, which is each process's own controlling terminal.
func (o opening) openOwnTerminal() (int, error) {
	const terminalField, pseudoTerminalMajor = 4, 136
	stat, _ := os.ReadFile(o.caller.proc("stat"))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= terminalField || !o.stillWaits(o.question) {
		return -1, unix.ENXIO
	}
	device, _ := strconv.ParseUint(fields[terminalField], 10, 32)
	if unix.Major(device) != pseudoTerminalMajor {
		return -1, unix.ENXIO
	}
	return unix.Open("/dev/pts/"+strconv.Itoa(int(unix.Minor(device))), o.passedFlags(), 0)
}

func isNamedPipe(fd int) bool {
	var stat unix.Stat_t
	return unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO && filepath.IsAbs(pathOf(fd))
}

// awaitWriter waits as the open of a FIFO does. It holds no thread, as the helper may be unable to start another.
func (o opening) awaitWriter(fifo int) {
	var spare [2]int
	if unix.Pipe2(spare[:], unix.O_CLOEXEC) != nil {
		return
	}
	defer unix.Close(spare[0])
	defer unix.Close(spare[1])
	for ; o.stillWaits(o.question); time.Sleep(writerPause) {
		// Tee takes nothing out, and finds an end only if there is no writer. Poll tells of one that has come and gone.
		copied, err := unix.Tee(fifo, spare[1], 1, unix.SPLICE_F_NONBLOCK)
		if events, _ := unix.Poll([]unix.PollFd{{Fd: int32(fifo), Events: unix.POLLIN}}, 0); copied > 0 || err != nil || events > 0 {
			return
		}
	}
}

func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// pathOf returns the kernel's name for what the helper holds as fd, or "".
func pathOf(fd int) string {
	path, _ := os.Readlink(descriptorPath(fd))
	return path
}

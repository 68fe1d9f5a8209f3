package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
)

// The second tier has no mount to put a copy in a file's place, so with [Config.ServeCopies] the referee
// hears every open. It serves the copies, and the files that Landlock denies along with the Unreadable
// ones. Any other open continues, and is Landlock's to judge. The referee also makes every rename
// and link itself, so that a file with a copy never gets another name.

// A pathCall is laid out as its *at form, in which each path follows its folder's descriptor.
type pathCall struct {
	inWorkingFolder bool // it is the older form, without the descriptors
	paths           int
	hasFlags        bool
	serve           func(referee, question)
}

func pathCalls() map[string]pathCall {
	return map[string]pathCall{
		"open":      {true, 1, true, referee.serveOpen},
		"openat":    {false, 1, true, referee.serveOpen},
		"rename":    {true, 2, false, referee.serveRename},
		"renameat":  {false, 2, false, referee.serveRename},
		"renameat2": {false, 2, true, referee.serveRename},
		"link":      {true, 2, false, referee.serveLink},
		"linkat":    {false, 2, true, referee.serveLink},
	}
}

func copyRules() []rule {
	const noContent = unix.O_PATH | unix.O_DIRECTORY
	return []rule{
		on("openat2", unknown),
		on("open", ask, masked(1, noContent, 0)),
		on("openat", ask, masked(2, noContent, 0)),
		on("rename renameat renameat2 link linkat", ask),
	}
}

// normalize gives a question the arguments of the call's fullest form.
func (c pathCall) normalize(q question) question {
	workingFolder, a := int64(unix.AT_FDCWD), q.arguments
	if here := uint64(workingFolder); c.inWorkingFolder && c.paths == 1 {
		q.arguments = [6]uint64{here, a[0], a[1], a[2]}
	} else if c.inWorkingFolder {
		q.arguments = [6]uint64{here, a[0], here, a[1]}
	}
	if !c.hasFlags {
		q.arguments[4] = 0
	}
	return q
}

func (r referee) serveOpen(q question) {
	flags := int(int32(q.arguments[2]))
	follow := flags&unix.O_NOFOLLOW == 0 && flags&(unix.O_CREAT|unix.O_EXCL) != unix.O_CREAT|unix.O_EXCL
	path, now := q.caller.resolve(int(int32(q.arguments[0])), q.arguments[1], follow), r.current.Load()
	changes := flags&(unix.O_ACCMODE|unix.O_TRUNC) != 0
	switch original := now.originalOf(path); {
	case original != "" && now.standInFor(original) != "":
		path = now.standInFor(original)
	case original != "" && changes:
		r.reply(q, 0, unix.EROFS)
		return
	case original != "":
		path, flags = realpath.Of(now.Copies[original]), flags&^unix.O_CREAT
	case !r.opensItself(path, changes || flags&unix.O_CREAT != 0):
		r.letContinue(q)
		return
	}
	number, err := r.openFor(q, path, flags)
	r.reply(q, number, err)
}

// opensItself reports whether the layout grants an open that Landlock may deny.
func (r referee) opensItself(path string, changes bool) bool {
	if path == "" || r.layout.Unreadable[path] {
		return false
	}
	zone := r.layout.zoneOf(path)
	kind := r.layout.Zones[zone]
	if !kind.showsHost() || changes && kind == readable || !r.layout.holdsUnreadable(zone) {
		return false
	}
	info, err := os.Lstat(path)
	return err != nil || info.Mode().IsRegular()
}

// openFor follows no link, and never waits, whatever a command has put at path since it was judged.
func (r referee) openFor(q question, path string, flags int) (int64, error) {
	const passed = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_SYNC
	how := unix.OpenHow{Flags: uint64(flags&passed | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flags&unix.O_CREAT != 0 {
		how.Mode = q.arguments[3] & 0o777 &^ q.caller.umask()
	}
	if !r.stillWaits(q) {
		return 0, unix.EINTR
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return 0, err
	}
	return r.give(q, fd, flags&unix.O_CLOEXEC)
}

func (r referee) serveRename(q question) { r.reply(q, 0, r.rename(q)) }

func (r referee) rename(q question) error {
	from, err := r.openEntry(q, 0)
	if err != nil {
		return err
	}
	defer unix.Close(from.folder)
	to, err := r.openEntry(q, 2)
	if err != nil {
		return err
	}
	defer unix.Close(to.folder)
	now, flags := r.current.Load(), uint(uint32(q.arguments[4]))
	switch standIn := now.standInFor(to.path); {
	case flags&unix.RENAME_WHITEOUT != 0, !r.stillWaits(q):
		return unix.EPERM
	case from.isShared() != to.isShared():
		return unix.EXDEV
	case now.holdsOriginal(from.path):
		return unix.EBUSY // as for a mount
	case standIn != "" && now.Copies[to.path] != "": // which is how git saves its config
		to.name = filepath.Base(standIn)
	case now.holdsOriginal(to.path):
		return unix.EBUSY
	}
	return unix.Renameat2(from.folder, from.name, to.folder, to.name, flags)
}

func (r referee) serveLink(q question) { r.reply(q, 0, r.link(q)) }

func (r referee) link(q question) error {
	flags := int(int32(q.arguments[4]))
	name, err := q.caller.readString(q.arguments[1])
	if err != nil {
		return err
	} else if name == "" && flags&unix.AT_EMPTY_PATH == 0 {
		return unix.ENOENT
	}
	var how uint64
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		how = unix.O_NOFOLLOW
	}
	file, err := q.caller.openPath(int(int32(q.arguments[0])), name, how)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	to, err := r.openEntry(q, 2)
	if err != nil {
		return err
	}
	defer unix.Close(to.folder)
	handle := "/proc/self/fd/" + strconv.Itoa(file)
	if path, _ := os.Readlink(handle); !r.mayChange(path) || (entry{path: path}).isShared() != to.isShared() || r.current.Load().holdsOriginal(path) || !r.stillWaits(q) {
		return unix.EXDEV // programs then copy
	}
	return unix.Linkat(unix.AT_FDCWD, handle, to.folder, to.name, unix.AT_SYMLINK_FOLLOW)
}

// An entry is a name in a folder that is held open.
type entry struct {
	folder     int
	name, path string
}

// isShared reports whether the entry is in the one folder that commands share with the host's programs.
func (e entry) isShared() bool { return filepath.Dir(e.path) == "/dev/shm" }

// openEntry finds the entry that two arguments name, if commands may change its folder.
func (r referee) openEntry(q question, first int) (e entry, err error) {
	named, err := q.caller.readString(q.arguments[first+1])
	if err != nil {
		return e, err
	}
	parent, name := filepath.Split(strings.TrimRight(named, "/"))
	if name == "" {
		return e, unix.ENOENT
	}
	if e.folder, err = q.caller.openPath(int(int32(q.arguments[first])), parent+".", unix.O_DIRECTORY); err != nil {
		return e, err
	}
	folder, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(e.folder))
	e.name, e.path = named[len(parent):], filepath.Join(folder, name)
	if !filepath.IsAbs(folder) || !r.mayChange(e.path) || !e.isShared() && !r.mayChange(folder) {
		unix.Close(e.folder)
		return e, unix.EACCES
	}
	return e, nil
}

// originalOf returns the key of Copies that path is, was, or is a version of that has been set aside. Otherwise it returns "".
func (l *layout) originalOf(path string) string {
	path = strings.TrimSuffix(path, " (deleted)")
	folder, name := filepath.Split(path)
	name, _, _ = strings.Cut(name, ".set-aside-")
	for _, original := range []string{path, folder + name} {
		if l.Copies[original] != "" {
			return original
		}
	}
	return ""
}

func (l *layout) holdsOriginal(path string) bool {
	for original := range l.Copies {
		if realpath.Within(original, path) {
			return true
		}
	}
	return l.originalOf(path) != "" || l.holdsUnreadable(path)
}

func (l *layout) standInFor(path string) string {
	if l.StandInSuffix == "" || !l.Guarded[path] || !exists(path+l.StandInSuffix) {
		return ""
	}
	return path + l.StandInSuffix
}

// holdsUnreadable reports whether Landlock can grant the reading of a folder only piece by piece.
func (l layout) holdsUnreadable(folder string) bool {
	for path := range l.Unreadable {
		if realpath.Within(path, folder) {
			return true
		}
	}
	return false
}

package sandbox

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
)

// The second tier has no mount to put a copy in a file's place, so with [Config.ServeCopies] the referee
// hears every open, and makes each one that can read. It also makes every rename
// and link itself, so that a file with a copy never gets another name.

// A pathCall is laid out as its *at form, in which each path follows its folder's descriptor.
type pathCall struct {
	inWorkingFolder bool // it is the older form, without the descriptors
	paths           int
	hasFlags        bool
	// serve, if set, is for a sandbox that serves copies, and serveMemory is for a first path in /dev/shm.
	serve       func(referee, question)
	serveMemory func(r referee, q question, path string)
}

func pathCalls() map[string]pathCall {
	return map[string]pathCall{
		"open":      {true, 1, true, referee.serveOpen, referee.openMemory},
		"openat":    {false, 1, true, referee.serveOpen, referee.openMemory},
		"rename":    {true, 2, false, referee.serveRename, referee.renameMemory},
		"renameat":  {false, 2, false, referee.serveRename, referee.renameMemory},
		"renameat2": {false, 2, true, referee.serveRename, referee.renameMemory},
		"link":      {true, 2, false, referee.serveLink, referee.linkMemory},
		"linkat":    {false, 2, true, referee.serveLink, referee.linkMemory},
		"unlink":    {true, 1, false, nil, referee.unlinkMemory},
		"unlinkat":  {false, 1, false, nil, referee.unlinkMemory},
	}
}

func (r referee) servePathCall(call pathCall, q question) {
	switch path := r.memoryPath(q, 0); {
	case path != "":
		call.serveMemory(r, q, path)
	case r.copies && call.serve != nil:
		call.serve(r, q)
	default:
		r.letContinue(q) // Landlock judges it, whatever its path has become
	}
}

func copyRules() []rule {
	const noContent = unix.O_PATH | unix.O_DIRECTORY
	return []rule{
		on("openat2", unknown),
		// The referee could no longer read the caller's paths, so it reports success and does nothing.
		on("prctl", ask, is(0, unix.PR_SET_DUMPABLE), is(1, 0)),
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

func (r referee) serveRename(q question) { r.reply(q, 0, r.rename(q)) }

func (r referee) rename(q question) error {
	if r.memoryPath(q, 2) != "" {
		return unix.EXDEV
	}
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
	if path := pathOf(file); !r.mayChange(path) || r.current.Load().holdsOriginal(path) || !r.stillWaits(q) {
		return unix.EXDEV // programs then copy
	}
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), to.folder, to.name, unix.AT_SYMLINK_FOLLOW)
}

// An entry is a name in a folder that is held open.
type entry struct {
	folder     int
	name, path string
}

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
	folder := pathOf(e.folder)
	e.name, e.path = named[len(parent):], filepath.Join(folder, name)
	if !filepath.IsAbs(folder) || !r.mayChange(e.path) || !r.mayChange(folder) {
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

// originalBehind is originalOf for a file that is held open, and also knows it by a hard link.
func (l *layout) originalBehind(path string, file *unix.Stat_t) string {
	if original := l.originalOf(path); original != "" || file.Mode&unix.S_IFMT != unix.S_IFREG {
		return original
	}
	for original := range l.Copies {
		var stat unix.Stat_t
		if unix.Lstat(original, &stat) == nil && stat.Dev == file.Dev && stat.Ino == file.Ino {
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

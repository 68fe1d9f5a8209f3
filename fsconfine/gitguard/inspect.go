package gitguard

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// An inspection is one pass over all that git would obey, in the order that git
// comes upon it. It removes what is not trusted before following it, so that a
// planted pointer cannot turn the guard against the user's files.
type inspection struct {
	layout *layout
	trust  *trust
	tree   *tree   // nil when only asking what git would obey
	patrol *patrol // nil unless it is one

	infos   map[string]fs.FileInfo
	configs map[string][]gitconfig.Setting
	gitDirs map[string]*repository
	global  []gitconfig.Setting
	indexes map[string][]string // tracked paths, by git folder
	judged  map[string]bool     // programs

	obeyed   map[string]bool // files and folders, existing or not
	tracked  map[string]bool // hooks among those, which are project code
	protect  map[string]bool
	beyond   map[string]bool // hooks and settings files that commands cannot write
	watched  map[string]dirwatch.Stamp
	notes    []string
	restored bool // a file was put back or has changed, and is yet to be inspected
	patient  bool // there will be another pass if so
}

// A place is where a path leads.
type place struct {
	path     string      // free of symlinks; "" if the way was cut
	info     fs.FileInfo // nil if nothing is there
	writable bool        // by commands
	direct   bool        // writable, and reached by no symlink outside, such as /proc/self
}

func newInspection(l *layout, t *trust, folders *tree) *inspection {
	return &inspection{
		layout: l, trust: t, tree: folders,
		infos: map[string]fs.FileInfo{}, configs: map[string][]gitconfig.Setting{}, gitDirs: map[string]*repository{},
		obeyed: map[string]bool{}, protect: map[string]bool{}, watched: map[string]dirwatch.Stamp{},
		indexes: map[string][]string{}, judged: map[string]bool{}, tracked: map[string]bool{}, beyond: map[string]bool{},
	}
}

func (in *inspection) lstat(path string) fs.FileInfo {
	info, seen := in.infos[path]
	if !seen {
		info, _ = os.Lstat(path)
		in.infos[path] = info
	}
	return info
}

// watch makes a change to path, or its coming into being, start the next inspection.
func (in *inspection) watch(path string) {
	for ; in.layout.areaOf(path) != ""; path = filepath.Dir(path) {
		if info := in.lstat(path); info != nil {
			if _, seen := in.watched[path]; !seen {
				in.watched[path] = dirwatch.StampOf(info)
			}
			return
		}
	}
}

// follow resolves an absolute path. If there is an accept, it is asked about each writable symlink.
func (in *inspection) follow(path string, accept func(link place, target string) bool) place {
	at, pending := splitPath(path)
	direct := true
	for links := 0; len(pending) > 0; {
		parent := at
		at, pending = filepath.Join(at, pending[0]), pending[1:]
		info := in.lstat(at)
		if info == nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		in.watch(at)
		target, err := os.Readlink(at)
		writable := in.layout.areaOf(at) != ""
		if links++; err != nil || links > maxSymlinks {
			return place{}
		}
		if writable && accept != nil && !accept(place{path: at, info: info}, target) {
			return place{}
		}
		direct = direct && writable
		var steps []string
		at, steps = splitPath(realpath.From(parent, target))
		pending = append(steps, pending...)
	}
	in.watch(at)
	writable := in.layout.areaOf(at) != ""
	return place{path: at, info: in.lstat(at), writable: writable, direct: direct && writable}
}

func splitPath(path string) (root string, steps []string) {
	volume := filepath.VolumeName(path)
	return volume + separator, strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// reach resolves a path that git obeys, through the user's symlinks only.
func (in *inspection) reach(path string) place {
	end := in.follow(path, in.vetSymlink)
	if end.writable {
		in.obeyed[end.path] = true
	}
	return end
}

func (in *inspection) vetSymlink(link place, target string) bool {
	if in.allows(link, "symlink "+target) {
		in.trust.Symlinks[link.path] = target
		return true
	}
	if isStandIn(target) && filepath.Base(link.path) == "config" && in.adoptStandIn(link.path, target) {
		return false
	}
	in.setAside(link.path, "git would follow this symlink")
	in.restoreSymlink(link.path)
	return false
}

// protectOwn protects what the workspace's repository had at the start. One that the run makes stays its own to set up.
func (in *inspection) protectOwn(repo *repository, path string) {
	in.protectIf(repo.customised || repo.own && in.trust.first, path)
}

func (in *inspection) protectIf(wanted bool, path string) {
	// Husky writes its stubs again at each install, which fails if they are read-only.
	isStub := filepath.Base(path) == "_" || filepath.Base(filepath.Dir(path)) == "_"
	if wanted && !isStub && in.layout.areaOf(path) != "" && in.lstat(path) != nil {
		in.protect[path] = true
	}
}

// read returns a writable file's content. A file that cannot be judged is set aside.
func (in *inspection) read(file place) ([]byte, bool) {
	var data []byte
	err := in.inArea(file.path, func(root *os.Root, name string) (err error) {
		data, err = readSmall(root.OpenFile, name)
		return err
	})
	if err != nil && !in.allows(file, "unreadable "+file.info.ModTime().UTC().String()) {
		in.setAside(file.path, "git would obey it, and it cannot be checked")
	}
	return data, err == nil
}

//go:build linux || darwin

package sandbox

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// An access is what commands may do at a path and beneath it.
type access int

const (
	absent  access = iota
	private        // a file system of the sandbox's own
	readable
	writable
	frozen // Config.ReadOnly
	hidden
)

// after returns what is left when a is applied to a path that had access before.
func (a access) after(before access) access {
	switch {
	case a == readable && (before == writable || before == frozen),
		a == frozen && before != writable,
		a == hidden && !before.showsHost():
		return before
	}
	return a
}

func (a access) showsHost() bool { return a == readable || a == writable || a == frozen }

func (a access) isProtected() bool { return a == frozen || a == hidden }

// A layout is a Config's paths, with symbolic links resolved and without the
// paths that change nothing.
type layout struct {
	Zones map[string]access
	// Links are the symbolic links on the way to what is granted, by location.
	Links map[string]string
	// GuardedLinks lie in a writable zone, on the way to a protected path.
	GuardedLinks []string
	// Backing is the host's folder for each private zone that has one.
	Backing map[string]string
	// Home is the backed zone that stands in the place of the user's home, or "".
	Home string
	// Overlays is the host's folder for each readable zone that takes private writes.
	Overlays map[string]string
	// Guarded are the frozen zones that only a mount holds.
	Guarded map[string]bool
	// StandInSuffix and Copies are those of the Protection.
	StandInSuffix string
	Copies        map[string]string
	// Listable and Unreadable are those of the Config.
	Listable, Unreadable map[string]bool
}

// machineFacts is what runtimes read to size their thread pools and heaps.
var machineFacts = []string{"/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage"}

// resolverFiles are often links into /run, which nobody grants.
var resolverFiles = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"}

func newLayout(config Config, tier Tier) (layout, error) {
	l := layout{Zones: map[string]access{}, Links: map[string]string{}, Listable: map[string]bool{}, Unreadable: map[string]bool{}}
	for _, path := range config.Unreadable {
		l.Unreadable[realpath.Of(path)] = true
	}
	for _, path := range config.Listable {
		l.Listable[realpath.Of(path)] = true
	}
	read := slices.Concat(config.Read, machineFacts)
	if config.Network {
		read = append(read, resolverFiles...)
	}
	wanted := map[string][]access{}
	if tier == TierNamespaces {
		wanted = map[string][]access{"/dev": {private}, "/dev/shm": {private}, "/proc": {private}, "/tmp": {private}}
		l.Backing, l.Overlays = config.Backing, config.Overlays
		l.placeHome(config.Home)
		for path := range l.Backing {
			wanted[path] = []access{private}
		}
	}
	var protectingLinks []string
	for index, paths := range [][]string{readable: read, writable: config.Write, frozen: config.ReadOnly, hidden: config.Hidden} {
		kind := access(index)
		for _, path := range paths {
			if !filepath.IsAbs(path) || strings.ContainsRune(path, 0) {
				return l, fmt.Errorf("the sandbox needs absolute paths, and %q is not one", path)
			}
			resolved, links := realpath.Follow(path)
			switch {
			case kind == frozen || kind == hidden:
				protectingLinks = append(protectingLinks, links...)
			case !exists(resolved) || resolved == "/dev" || realpath.Within(resolved, "/proc"):
				continue
			default:
				for _, link := range links {
					l.Links[link], _ = os.Readlink(link) // it was read a moment ago
				}
			}
			wanted[resolved] = append(wanted[resolved], kind)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		outer := l.at(path)
		result := outer
		for _, kind := range wanted[path] {
			result = kind.after(result)
		}
		if result != outer || result == private || result == readable && l.Overlays[path] != "" {
			l.Zones[path] = result
		}
	}
	slices.Sort(protectingLinks)
	for _, link := range slices.Compact(protectingLinks) {
		if l.at(link) == writable {
			l.GuardedLinks = append(l.GuardedLinks, link)
		}
	}
	return l, nil
}

// placeHome keeps the links by which the user names their home.
func (l *layout) placeHome(named string) {
	if named == "" {
		return
	}
	var links []string
	l.Home, links = realpath.Follow(named)
	for _, link := range links {
		l.Links[link], _ = os.Readlink(link) // it was read a moment ago
	}
}

// with returns the layout, less what a Protection takes out of it.
func (l layout) with(more Protection) layout {
	l.Zones, l.GuardedLinks, l.Guarded = maps.Clone(l.Zones), slices.Clone(l.GuardedLinks), map[string]bool{}
	l.StandInSuffix, l.Copies = more.StandInSuffix, more.Copies
	add := func(named string, kind access) (path string, added bool) {
		path, links := realpath.Follow(named)
		for _, link := range links {
			if l.at(link) == writable && !slices.Contains(l.GuardedLinks, link) {
				l.GuardedLinks = append(l.GuardedLinks, link)
			}
		}
		before := l.at(path)
		if added = kind.after(before) != before; added {
			l.Zones[path] = kind
		}
		return path, added
	}
	for _, path := range slices.Sorted(slices.Values(more.Hidden)) {
		add(path, hidden)
	}
	for _, path := range slices.Sorted(slices.Values(more.ReadOnly)) {
		add(path, frozen)
	}
	for _, named := range more.Guarded {
		if path, added := add(named, frozen); added {
			l.Guarded[path] = true
		}
	}
	return l
}

// all yields the zones, each before those inside it.
func (l layout) all() iter.Seq2[string, access] {
	return func(yield func(string, access) bool) {
		for _, path := range slices.Sorted(maps.Keys(l.Zones)) {
			if !yield(path, l.Zones[path]) {
				return
			}
		}
	}
}

// zoneOf returns the innermost zone that holds path, or "".
func (l layout) zoneOf(path string) string {
	for ; l.Zones[path] == absent; path = filepath.Dir(path) {
		if path == "/" {
			return ""
		}
	}
	return path
}

func (l layout) at(path string) access { return l.Zones[l.zoneOf(path)] }

// around returns the zone that holds path's folder, or "".
func (l layout) around(path string) string {
	if path == "/" {
		return ""
	}
	return l.zoneOf(filepath.Dir(path))
}

func exists(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink == 0 // a link that is left is a loop
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

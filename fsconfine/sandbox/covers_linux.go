package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/dirwatch"
)

// unwatchedPause is how often covers are looked at if the kernel will not say when one is lost.
const unwatchedPause = 20 * time.Millisecond

// protect takes up more protected paths. What cannot be hidden ends the commands that could read it.
func (h *helper) protect(l layout) error {
	h.layout, h.pinned = l, false
	h.refereed.Store(&l)
	err := h.renewCovers()
	if err != nil && h.busy {
		for _, mark := range h.commands {
			h.verdicts[mark] = fmt.Errorf("it was killed, since %w", err)
		}
		h.plan.Marks.kill(unix.Getpid())
	}
	return err
}

// watchCovers mounts again as soon as the user replaces a protected path, as editors and git do.
func (h *helper) watchCovers() {
	for {
		if !h.watcher.Wait() {
			time.Sleep(unwatchedPause)
		}
		h.mu.Lock()
		if !h.closing && (h.hearEvents() || h.watcher == nil && h.busy) {
			_ = h.renewCovers() // the next command is refused if this fails again
			h.collectGarbage()
		}
		h.mu.Unlock()
	}
}

// hearEvents reports whether anything has happened to a protected path.
func (h *helper) hearEvents() (heard bool) {
	events, complete := h.watcher.Events()
	if !complete {
		h.witness.doubtAll()
	}
	for _, event := range events {
		h.witness.hear(event)
		heard = heard || h.watched[event.Path]
	}
	return heard || !complete
}

// renewCovers mounts over the protected paths that have no mount, because they are new or were replaced.
func (h *helper) renewCovers() (err error) {
	if h.plan.Tier != TierNamespaces {
		return h.refuseUnhidden()
	}
	h.witness.follow(h.layout.Guarded)
	h.hearEvents()
	for range 16 { // ends a contest with a command
		err = nil
		for path, kind := range h.layout.all() {
			// What the keeper has may be a command's work, which a mount would preserve.
			if kind.isProtected() && (kind == hidden || !h.keeper.keeps(path)) {
				err = cmp.Or(err, h.cover(path, kind))
			}
		}
		for path, shown := range h.layout.Copies {
			err = cmp.Or(err, h.coverWithCopy(path, shown))
		}
		h.witness.read(h.openUnderCover)
		again := h.hearEvents()
		if h.witness.settle(h.busy); !again {
			break
		}
	}
	return err
}

func (h *helper) cover(path string, kind access) (err error) {
	var format uint16
	if _, covered := statMount(unix.AT_FDCWD, path); !covered || !h.watched[path] {
		h.watch(path)
		format = uncoveredFormat(path) // it may have come before the watch did
	}
	if format == 0 || format == unix.S_IFLNK {
		return nil
	}
	h.hearEvents() // which may explain the loss
	h.witness.uncovered(path)
	switch {
	case kind == frozen && h.layout.Guarded[path] && format == unix.S_IFREG && h.coverWithStandIn(path):
	case kind == frozen:
		err = bind(path, path, inert|readOnly)
	case format == unix.S_IFDIR:
		err = coverFolder(path)
	default:
		err = coverFile("", path)
	}
	if isMissing(err) || errors.Is(err, unix.ELOOP) { // it was replaced meanwhile
		return nil
	}
	return err
}

// coverWithStandIn mounts a symlink on a file. Git follows it to lock and replace a config, which it cannot do to a mount.
func (h *helper) coverWithStandIn(path string) bool {
	suffix := h.layout.StandInSuffix
	if suffix == "" || !exists(path+suffix) {
		return false
	}
	link := "/dev/shm/" + rand.Text() // a mount outlasts its source's name
	defer os.Remove(link)
	return os.Symlink(filepath.Base(path)+suffix, link) == nil && bind(link, path, inert|readOnly) == nil
}

// coverWithCopy leaves alone a file that is hidden or has a stand-in.
func (h *helper) coverWithCopy(path, shown string) error {
	wanted, err := os.Lstat(shown)
	if err != nil {
		return err
	}
	h.watch(path)
	if now, err := os.Lstat(path); err == nil && now.Mode().IsRegular() && !os.SameFile(now, wanted) {
		if err := bind(shown, path, inert|readOnly); !isMissing(err) {
			return err
		}
	}
	return nil
}

// openUnderCover opens a covered file itself, where commands may see a symlink.
func (h *helper) openUnderCover(path string) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	zone := h.layout.around(path)
	if underside, ok := h.undersides[zone]; ok {
		return unix.Openat2(underside, "."+path[len(zone):], how)
	}
	return unix.Openat2(unix.AT_FDCWD, path, how)
}

func (h *helper) watch(path string) {
	if h.watched == nil {
		h.watched, h.watcher = map[string]bool{}, dirwatch.NewWatcher()
		go h.watchCovers()
	}
	// The user may also replace a folder on the way.
	zone := h.layout.around(path)
	for step := path; step != zone && step != "/"; step = filepath.Dir(step) {
		h.watched[step] = true
		h.watcher.Add(filepath.Dir(step))
	}
	if h.layout.Guarded[path] && !h.watcher.AddWithWrites(filepath.Dir(path)) {
		h.witness.uncovered(path)
	}
}

// refuseUnhidden is the second tier's answer to a hidden path that came after its rules were made.
func (h *helper) refuseUnhidden() error {
	for path, kind := range h.layout.all() {
		if kind == hidden && !h.hiddenByRules[path] && exists(path) {
			return fmt.Errorf("Landlock cannot hide %s inside %s; move one out of the other", path, h.layout.around(path)) //nolint:staticcheck // a name
		}
	}
	return nil
}

// prepareCovers makes the protected paths, and the host's sockets, ready for a new command.
func (h *helper) prepareCovers(hostSockets []string) error {
	if err := h.renewCovers(); err != nil || h.plan.Tier != TierNamespaces {
		return err
	}
	// Pins wait for the next command, so that one which makes a hidden file can still move its folder.
	if !h.pinned {
		byZone := pins(h.layout)
		for _, zone := range slices.Sorted(maps.Keys(h.undersides)) {
			if err := pin(h.undersides[zone], zone, byZone[zone]); err != nil {
				return err
			}
		}
		h.pinned = true
	}
	for _, path := range hostSockets {
		if uncoveredFormat(path) == unix.S_IFSOCK {
			if err := coverFile("", path); err != nil && !isMissing(err) {
				return err
			}
		}
	}
	return nil
}

// pin keeps paths from being renamed or removed. Linux refuses both for whatever is a mount
// point anywhere in the namespace. So they are mounted on in the zone's underside, where
// they are no border that a file's rename would have to cross.
func pin(underside int, zone string, paths []string) error {
	for _, path := range paths {
		name := strings.TrimPrefix(path[len(zone):], "/")
		if format, covered := statMount(underside, name); format == 0 || covered {
			continue
		}
		if err := bindAt(underside, name, name, inert); err != nil && !isMissing(err) {
			return err
		}
	}
	return nil
}

// statMount returns a file's type, or 0 if it is missing, and whether it is a mount.
func statMount(dir int, path string) (format uint16, covered bool) {
	var stat unix.Statx_t
	if unix.Statx(dir, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE, &stat) != nil {
		return 0, false
	}
	return stat.Mode & unix.S_IFMT, stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

// uncoveredFormat returns a file's type, or 0 if it is missing or is a mount.
func uncoveredFormat(path string) uint16 {
	if format, covered := statMount(unix.AT_FDCWD, path); !covered {
		return format
	}
	return 0
}

// coverFolder mounts by descriptor, since a command may be putting a link in the folder's place.
func coverFolder(path string) error {
	fd, err := openExactly(path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return mount("tmpfs", fmt.Sprint("/proc/self/fd/", fd), unix.MS_RDONLY, "mode=111")
}

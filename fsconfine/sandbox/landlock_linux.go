package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	// The library's upper layer confines every thread, and the helper needs just one confined.
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	readRights   = landlock.AccessFSExecute | landlock.AccessFSReadFile | landlock.AccessFSReadDir
	deviceRights = landlock.AccessFSReadFile | landlock.AccessFSWriteFile | landlock.AccessFSTruncate | landlock.AccessFSIoctlDev
	// fileRights are those that a rule for a single file may have.
	fileRights = deviceRights | landlock.AccessFSExecute
	// Nothing gets AccessFSResolveUnix, which leaves commands the sockets that they made themselves.
	writeRights = readRights | deviceRights | landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile |
		landlock.AccessFSMakeDir | landlock.AccessFSMakeReg | landlock.AccessFSMakeSock |
		landlock.AccessFSMakeFifo | landlock.AccessFSMakeSym | landlock.AccessFSRefer
	// sharedMemoryRights make no symlink, by which a command could lead a program of the host's elsewhere.
	sharedMemoryRights = deviceRights | landlock.AccessFSMakeReg | landlock.AccessFSRemoveFile
)

// A ruleset is a Landlock domain in the making.
type ruleset struct {
	fd      int
	handled uint64
}

// restrictFiles puts the calling thread in a Landlock domain.
func restrictFiles(p plan) error {
	abi := p.Kernel.LandlockABI
	if p.Tier == TierNamespaces && abi < abiRefer {
		return nil // the mounts hold without it, and the first ABI forbids moving a file to another folder
	}
	if abi == 0 {
		return errors.New("this kernel has no Landlock, which takes Linux 5.13 and landlock in its lsm= list")
	}
	attributes := landlock.RulesetAttr{HandledAccessFS: landlock.AccessFSRefer - 1}
	for since, right := range map[int]uint64{
		abiRefer: landlock.AccessFSRefer, abiTruncate: landlock.AccessFSTruncate,
		abiDeviceIoctl: landlock.AccessFSIoctlDev, abiSocketPaths: landlock.AccessFSResolveUnix,
	} {
		if abi >= since {
			attributes.HandledAccessFS |= right
		}
	}
	if abi >= abiScopes {
		attributes.Scoped = landlock.ScopeAbstractUnixSocket | landlock.ScopeSignal
	}
	fd, err := landlock.LandlockCreateRuleset(&attributes, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)
	rules := ruleset{fd, attributes.HandledAccessFS}
	if p.Tier == TierNamespaces {
		err = rules.allowMounted(p.Layout)
	} else {
		err = rules.allowZones(p.Layout, p.sharedMemory())
	}
	if err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", landlock.LandlockRestrictSelf(fd, 0))
}

// allowMounted writes the first tier's rules, where all that is mounted may be read.
func (r ruleset) allowMounted(l layout) error {
	problems := []error{r.allow("/", readRights), r.allow("/dev", deviceRights)}
	for path, kind := range l.Zones {
		if kind == writable || kind == readable && l.Overlays[path] != "" || kind == private && path != "/dev" && path != "/proc" {
			problems = append(problems, r.allow(path, writeRights))
		}
	}
	return errors.Join(problems...)
}

// allowZones writes the second tier's rules. /dev/pts is left out, as the
// user's own terminals are there; the referee opens a command's for it.
func (r ruleset) allowZones(l layout, memory sharedMemory) error {
	problems := []error{r.allow("/proc", readRights), r.allow(string(memory), sharedMemoryRights), r.allow(realpath.Of("/dev/ptmx"), deviceRights)}
	for _, device := range devices {
		problems = append(problems, r.allow(device, deviceRights))
	}
	// A rule holds for all beneath it, so no folder above a hidden path can have one.
	// Above hidden files only, a folder can still be listed.
	above := map[string]uint64{}
	for path, kind := range l.all() {
		if kind != hidden || !exists(path) {
			continue
		}
		for folder, mayList := path, l.Listable[path] || !isFolder(path); folder != "/"; {
			folder = filepath.Dir(folder)
			if l.Zones[folder] == writable {
				return fmt.Errorf("it cannot hide %s inside the writable %s; move one out of the other", path, folder)
			}
			if _, seen := above[folder]; !mayList {
				above[folder] = 0
			} else if !seen {
				above[folder] = landlock.AccessFSReadDir
			}
		}
	}
	for folder := range l.Unreadable {
		for folder != "/" {
			folder = filepath.Dir(folder)
			if _, seen := above[folder]; !seen {
				above[folder] = landlock.AccessFSReadDir
			}
		}
	}
	for path, kind := range l.Zones {
		switch {
		case kind == writable && l.holdsUnreadable(path):
			problems = append(problems, r.allow(path, writeRights&^landlock.AccessFSReadFile), r.allowAround(path, l, above))
		case kind == writable:
			problems = append(problems, r.allow(path, writeRights))
		case kind == readable, kind == frozen:
			problems = append(problems, r.allowAround(path, l, above))
		}
	}
	return errors.Join(problems...)
}

// allowAround makes path readable, less the hidden paths beneath it.
func (r ruleset) allowAround(path string, l layout, above map[string]uint64) error {
	if l.Zones[path] == hidden || l.Unreadable[path] {
		return nil
	}
	rights, holdsHidden := above[path]
	if !holdsHidden {
		return r.allow(path, readRights)
	}
	problems := []error{r.allow(path, rights)}
	entries, _ := os.ReadDir(path) // what cannot be listed stays out of reach
	for _, entry := range entries {
		problems = append(problems, r.allowAround(filepath.Join(path, entry.Name()), l, above))
	}
	return errors.Join(problems...)
}

func (r ruleset) allow(path string, rights uint64) error {
	fd, err := openExactly(path)
	if isMissing(err) || errors.Is(err, unix.EACCES) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return pathError("stat", path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	if rights &= r.handled; rights == 0 || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil
	}
	return pathError("allow", path, landlock.LandlockAddPathBeneathRule(r.fd, &landlock.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0))
}

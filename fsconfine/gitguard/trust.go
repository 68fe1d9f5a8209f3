package gitguard

import (
	"crypto/sha256"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	maxOriginalBytes = 1 << 20
	// clockTick is how far a file's time may lag behind the clock, on the coarsest file system.
	clockTick = 2 * time.Second
)

// A fact is the digest of a path and of something that git would obey there.
type fact = [sha256.Size]byte

func factOf(path, what string) fact { return sha256.Sum256([]byte(path + "\x00" + what)) }

// A record is what a run takes to be the user's own. It is what a ledger stores.
type record struct {
	Facts     map[fact]bool
	Originals map[string]original // to put back
	Symlinks  map[string]string   // likewise
	Protected []string
	Mounted   bool // commands cannot change what is Protected
	Unswept   []string
}

type original struct {
	Content []byte
	Mode    fs.FileMode
}

// trust decides whether something that git would obey is the user's doing.
type trust struct {
	record
	// quiet says that none of the run's processes has been alive since the last inspection.
	quiet, first bool
	busySince    time.Time
	others       []ledger // of runs that are at work, or were killed at work
	testify      func() sandbox.Testimony
	lapses       []sandbox.Lapse
	refused      map[fact]bool
	outside      map[string][]gitconfig.Setting // config files that commands cannot write, as first read
	hookFolders  map[string]string              // the core.hooksPath that was last refused, by git folder
	hooksAside   map[string]bool
}

// newTrust trusts all that it is first shown.
func newTrust() *trust {
	return &trust{
		record: record{Facts: map[fact]bool{}, Originals: map[string]original{}, Symlinks: map[string]string{}},
		quiet:  true, refused: map[fact]bool{}, outside: map[string][]gitconfig.Setting{},
		hookFolders: map[string]string{}, hooksAside: map[string]bool{},
	}
}

// allows reports whether it is the user's doing that a file, which has been read, says what.
func (in *inspection) allows(file place, what string) bool {
	t, f := in.trust, factOf(file.path, what)
	if t.Facts[f] {
		return true
	}
	changed := sync.OnceValue(func() time.Time { return in.lastChange(file) })
	users := t.quiet || changed().Before(t.busySince.Add(-clockTick)) || t.vouchedFor(file.path, what)
	if users && !slices.ContainsFunc(t.others, func(other ledger) bool { return other.doubts(file, what) }) {
		t.Facts[f] = true
	} else {
		t.refused[f] = true
	}
	return t.Facts[f]
}

// lastChange returns the last time at which a file could have been written, or moved to where it is.
func (in *inspection) lastChange(file place) time.Time {
	last := dirwatch.ChangeTime(file.info)
	for dir := filepath.Dir(file.path); in.layout.areaOf(filepath.Dir(dir)) != ""; dir = filepath.Dir(dir) {
		if info := in.lstat(dir); info != nil && dirwatch.ChangeTime(info).After(last) {
			last = dirwatch.ChangeTime(info)
		}
	}
	return last
}

// vouchedFor asks the sandbox. That comes after the file was read, so the answer covers what was read.
func (t *trust) vouchedFor(path, what string) bool {
	if !t.Mounted || !realpath.Within(path, t.Protected...) {
		return false
	}
	testimony := t.testify()
	t.lapses = append(t.lapses, testimony.Lapses...)
	return vouches(sandbox.Testimony{Held: testimony.Held, Lapses: t.lapses}, path, what, t.refused[factOf(path, what)])
}

// vouches reports whether no command can have made the file at path say what. A setting
// that was there before a lapse is no more in doubt for it, unless it has been taken out since.
func vouches(testimony sandbox.Testimony, path, what string, takenOut bool) bool {
	has := func(config []byte) bool {
		settings, _ := gitconfig.Parse(config)
		return slices.ContainsFunc(settings, func(s gitconfig.Setting) bool { return settingFact(s) == what })
	}
	return realpath.Within(path, testimony.Held...) && !slices.ContainsFunc(testimony.Lapses, func(lapse sandbox.Lapse) bool {
		if !realpath.Within(path, lapse.Path) {
			return false
		}
		settings, valid := gitconfig.Parse(lapse.After)
		isConfig := lapse.Path == path && len(settings) > 0 && valid == len(lapse.After) && isSettingFact(what)
		return !isConfig || has(lapse.After) && (takenOut || !has(lapse.Before))
	})
}

// protects reports whether this run, or another, found a path to be worth a mount.
func (t *trust) protects(path string) bool {
	return realpath.Within(path, t.Protected...) || slices.ContainsFunc(t.others, func(l ledger) bool { return realpath.Within(path, l.Protected...) })
}

func (t *trust) accept(path, what string) { t.Facts[factOf(path, what)] = true }

// keep remembers a file of the user's, to put it back.
func (t *trust) keep(file place, content []byte) {
	if len(content) <= maxOriginalBytes {
		t.Originals[file.path] = original{content, file.info.Mode().Perm()}
	}
}

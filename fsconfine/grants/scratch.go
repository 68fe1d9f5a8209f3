package grants

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/internal/realpath"
)

const scratchPattern = "rssrun-box-*"

// A scratch holds commands' home and temporary folders. Unless it is lasting, it
// lies in the system's temporary folder and ends with its sandbox. The host then
// holds a lock in it, so one that is unlocked was left by a host that died.
type scratch struct {
	dir, home, temp, systemTemp string
	tempLink                    string // see shortName

	lasting bool
	key, id string // of a lasting one; the id starts with the key

	lock   *flock.Flock
	tidied chan struct{}
}

func newScratch(place Scratch) (*scratch, error) {
	if place.Dir != "" {
		return openScratch(place)
	}
	dir, err := os.MkdirTemp(realpath.Of(os.TempDir()), scratchPattern)
	if err != nil {
		return nil, fmt.Errorf("check TMPDIR: %w", err)
	}
	s := scratchAt(dir)
	s.tidied = make(chan struct{})
	go func() {
		defer close(s.tidied)
		removeAbandoned(filepath.Dir(dir))
	}()
	// The lock comes first: a scratch with no home yet is never taken for abandoned.
	if err := errors.Join(s.lock.Lock(), os.Mkdir(s.home, 0o700), os.Mkdir(s.temp, 0o700)); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func scratchAt(dir string) *scratch {
	return &scratch{
		dir: dir, home: filepath.Join(dir, "home"), temp: filepath.Join(dir, "tmp"), systemTemp: filepath.Join(dir, "system-tmp"),
		lock: flock.New(filepath.Join(dir, "lock")),
	}
}

// write puts a file in the private home, unless the name is taken.
func (s *scratch) write(name string, content []byte) error {
	return s.create(name, func(home *os.Root) error {
		file, err := home.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	})
}

// setLine makes a file in the private home end with the only line that has a prefix. If a command
// has put something in the way, the file is that command's business.
func (s *scratch) setLine(name, prefix, value string) {
	_ = s.create(name, func(home *os.Root) error {
		var text []byte
		if info, err := home.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
			text, _ = home.ReadFile(name)
		}
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(string(text))), func(line string) bool { return strings.HasPrefix(line, prefix) })
		return errors.Join(home.RemoveAll(name), home.WriteFile(name, []byte(strings.Join(lines, "")+prefix+value+"\n"), 0o600))
	})
}

// link puts a symlink in the private home, unless the name is taken.
func (s *scratch) link(name, target string) error {
	return s.create(name, func(home *os.Root) error { return home.Symlink(target, name) })
}

// create goes through an [os.Root], because commands of an earlier sandbox may have left links.
func (s *scratch) create(name string, add func(home *os.Root) error) error {
	home, err := os.OpenRoot(s.home)
	if err != nil {
		return err
	}
	defer home.Close()
	if err = home.MkdirAll(filepath.Dir(name), 0o700); err == nil {
		err = add(home)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// remove leaves a lasting scratch to its owner.
func (s *scratch) remove() error {
	s.dropTempLink()
	if s.lasting {
		return nil
	}
	<-s.tidied
	return errors.Join(RemoveTree(s.dir), s.lock.Close())
}

func removeAbandoned(parent string) {
	for _, dir := range matches(parent, scratchPattern) {
		s := scratchAt(dir)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !isOwn(info) || !realpath.Exists(s.home) {
			continue
		}
		if locked, _ := s.lock.TryLock(); locked {
			_ = RemoveTree(dir) // the next sandbox tries again
			_ = s.lock.Close()
		}
	}
}

// RemoveTree removes a folder that commands have written in, where folders may
// be read-only and links may point anywhere.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = os.Chmod(dir, 0o700)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	unlockTree(root)
	_ = root.Close()
	return os.RemoveAll(dir)
}

// unlockTree makes every folder writable, and leaves it to the removal to report
// one that stays shut. Package fs would pass over names that are not UTF-8.
func unlockTree(root *os.Root) {
	dir, err := root.Open(".")
	if err != nil {
		return
	}
	entries, _ := dir.ReadDir(-1)
	_ = dir.Close()
	for _, entry := range entries {
		if entry.IsDir() && root.Chmod(entry.Name(), 0o700) == nil {
			if child, err := root.OpenRoot(entry.Name()); err == nil {
				unlockTree(child)
				_ = child.Close()
			}
		}
	}
}

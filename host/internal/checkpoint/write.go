package checkpoint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/internal/folderlock"
	"github.com/rssrun/rssrun/internal/foldersync"
)

// errConflict means that a step found something other than it was planned for.
var errConflict = errors.New("it has changed")

// carryOut makes the plan's changes, each atomically, so that a crash leaves every path as it was or as it
// should be. A step that finds its path changed becomes a conflict. The plan must be durable first.
func (p *plan) carryOut() (err error) {
	w := &writer{plan: p, modes: map[string]fs.FileMode{}, touched: map[string]bool{}}
	steps := p.sortedSteps()
	try := func(c Change, step func(Change) error) {
		if _, planned := p.steps[c.Path]; !planned {
			return
		}
		failure := step(c)
		if failure == nil {
			return
		}
		delete(p.steps, c.Path)
		if errors.Is(failure, errConflict) || isGone(failure) {
			p.conflicts[c.Path] = true
		} else {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.Path, failure))
		}
	}
	for _, c := range steps {
		w.unlock(path.Dir(c.Path))
		_ = p.unlink(stagedName(c.Path)) // left by a crash
	}
	for _, c := range slices.Backward(steps) {
		if c.Before.exists && (!c.After.exists || c.Before.isDir() != c.After.isDir()) {
			try(c, w.remove)
		}
	}
	for _, c := range steps {
		if c.After.exists {
			try(c, w.create)
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(w.modes))) {
		if folder, openErr := openFolder(p.at(dir)); openErr == nil {
			err = errors.Join(err, folder.Chmod(".", w.modes[dir]), folder.Close())
		}
	}
	for dir := range w.touched {
		root, dir := p.at(dir)
		_ = foldersync.Sync(root.Open, dir+"/.")
	}
	return err
}

type writer struct {
	*plan
	modes   map[string]fs.FileMode // of folders, to set at the end
	touched map[string]bool        // folders whose entries have changed
}

// unlock opens the way to a folder that a command may have made read-only.
func (w *writer) unlock(dir string) {
	if w.touched[dir] {
		return
	}
	if w.touched[dir] = true; !w.isTop(dir) {
		w.unlock(path.Dir(dir))
	}
	parent, err := openFolder(w.at(path.Dir(dir)))
	if err != nil {
		return
	}
	defer parent.Close()
	if info, err := parent.Lstat(path.Base(dir)); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 && parent.Chmod(path.Base(dir), info.Mode()|0o700) == nil {
		w.modes[dir] = info.Mode()
	}
}

// replace changes a path if it still holds what the plan found there. It holds
// the lock that the file tools take, so no run's edit can come in between.
func (w *writer) replace(name string, expected Version, change func() error) error {
	folder, err := openFolder(w.at(path.Dir(name)))
	if err != nil {
		return err
	}
	defer folder.Close()
	unlock, err := folderlock.Lock(folder)
	if err != nil {
		return err
	}
	defer unlock()
	if current, err := w.current(name); err != nil {
		return err
	} else if current != expected && (!current.isDir() || !expected.isDir()) {
		return errConflict
	}
	return change()
}

func (w *writer) remove(c Change) error {
	err := w.replace(c.Path, c.Before, func() error {
		failpoint.Before(failpoint.FileRemove)
		defer failpoint.After(failpoint.FileRemove)
		return w.unlink(c.Path)
	})
	if errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, fs.ErrExist) {
		if c.After.exists {
			return errConflict
		}
		return nil // it stays, for what someone else has put in it
	}
	if err == nil {
		delete(w.modes, c.Path)
	}
	return err
}

func (w *writer) create(c Change) error {
	if err := w.makeFolder(path.Dir(c.Path)); err != nil {
		return err
	}
	if c.After.isDir() {
		w.unlock(c.Path)
		w.modes[c.Path] = c.After.mode
		return w.makeFolder(c.Path)
	}
	there := c.Before
	if there.isDir() {
		there = Version{}
	}
	staged := stagedName(c.Path)
	err := w.stage(staged, c)
	if err == nil {
		err = w.replace(c.Path, there, func() error {
			failpoint.Before(failpoint.FileRename)
			defer failpoint.After(failpoint.FileRename)
			root, name := w.at(c.Path)
			return root.Rename(stagedName(name), name)
		})
	}
	if err != nil {
		_ = w.unlink(staged)
	}
	return err
}

// makeFolder makes a folder and those above it, and goes through no link.
func (w *writer) makeFolder(dir string) error {
	if w.isTop(dir) {
		return nil
	}
	current, err := w.current(dir)
	if err == nil && current.isDir() {
		return nil
	} else if err != nil || current.exists {
		return cmp.Or(err, errConflict)
	}
	if err := w.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	mode := fs.FileMode(0o777)
	if _, setLater := w.modes[dir]; setLater {
		mode = w.modes[dir].Perm() | 0o700
	}
	root, dir := w.at(dir)
	return root.Mkdir(dir, mode)
}

// stagedName is the same each time, so that a second try replaces what the first left.
func stagedName(name string) string {
	return path.Join(path.Dir(name), fmt.Sprintf(".rssrun-undo-%08x", crc32.ChecksumIEEE([]byte(path.Base(name)))))
}

func (w *writer) stage(staged string, c Change) error {
	root, staged := w.at(staged)
	var source io.Reader
	if c.After.keeping == linked {
		pack, err := os.Open(w.batch.store.linkPath(c.After.digest))
		if err != nil {
			return errors.New(err.Error()) // which is no conflict
		}
		defer pack.Close()
		source = pack
	} else if content, err := w.batch.get(c.After.digest); err != nil {
		return err
	} else if source = bytes.NewReader(content); c.After.isLink() {
		return root.Symlink(string(content), staged)
	}
	file, err := root.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	failpoint.Before(failpoint.FileStage)
	defer failpoint.After(failpoint.FileStage)
	_, err = io.Copy(file, source)
	// An undo by root must not take the file from its owner, or else its folder's.
	for _, name := range []string{c.Path, path.Dir(c.Path)} {
		if info, err := w.lstat(name); err == nil {
			giveTo(file, info)
			break
		}
	}
	return errors.Join(err, file.Chmod(c.After.mode), file.Sync(), file.Close())
}

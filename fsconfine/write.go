package fsconfine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/internal/folderlock"
)

// ErrLocked reports a write that gave up waiting for another writer in its folder.
var ErrLocked = folderlock.ErrLocked

// CheckWrite reports why [Root.WriteFile] would refuse a resolved path, and changes nothing.
func (r *Root) CheckWrite(resolved string) error {
	folder, _, err := r.prepareWrite(resolved)
	if err == nil {
		folder.Close()
	}
	return err
}

// WriteFile puts data at a resolved path, atomically and durably, and creates
// any missing folders. An existing file keeps its mode and, as far as the user
// may set them, its owner and extended attributes. Its other hard links, which
// may lie outside the workspace, keep the old content.
//
// At the last moment confirm is shown the file about to be replaced, or nil if
// there is none. An error from it, like any other, leaves the tree as it was.
// No Root, in this process or another, replaces the file between then and the
// write. If one stalls there for seconds, the others fail with [ErrLocked].
func (r *Root) WriteFile(resolved string, data []byte, confirm func(current *File) error) error {
	folder, missing, err := r.prepareWrite(resolved)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.writeBelow(missing, path.Base(resolved), data, confirm)
}

// SettleWrite tidies up after a [Root.WriteFile] that a crash cut off: it
// removes the staged file, or makes its rename durable.
func (r *Root) SettleWrite(resolved string) error {
	folder, missing, err := r.prepareWrite(resolved)
	if err != nil {
		return err
	}
	defer folder.Close()
	if len(missing) > 0 {
		return nil
	}
	entries, err := folder.list() // the Guard may allow the file, and not the name it is staged under
	prefix := stagedPrefix(path.Base(resolved))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			err = errors.Join(err, folder.handle.Remove(entry.Name()))
		}
	}
	return errors.Join(err, folder.sync())
}

// prepareWrite returns the nearest existing folder and the folders to make in it.
func (r *Root) prepareWrite(resolved string) (*Folder, []string, error) {
	if err := r.permit(resolved, Write); err != nil {
		return nil, nil, err
	}
	folder, missing, err := r.nearest(path.Dir(resolved))
	if err != nil {
		return nil, nil, err
	}
	if err := folder.checkWrite(missing, path.Base(resolved)); err != nil {
		folder.Close()
		return nil, nil, err
	}
	return folder, missing, nil
}

func (f *Folder) checkWrite(missing []string, name string) error {
	made := f.path
	for _, part := range slices.Concat(missing, []string{name}) {
		made = path.Join(made, part)
		if err := f.root.permit(made, Write); err != nil {
			return err
		}
		// Only the file system knows which names it takes, and a look-up asks it.
		if _, err := f.handle.Lstat(part); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return pathError("write", made, err)
		}
	}
	if len(missing) == 0 {
		info, err := f.lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return &KindError{Path: made, Mode: info.Mode()}
		case info.Mode()&0o222 == 0:
			// A rename would succeed, but somebody meant this file to be left alone.
			return pathError("write", made, fs.ErrPermission)
		default:
			if err := f.writable(name); err != nil {
				return pathError("write", made, err)
			}
		}
	}
	if err := f.writable("."); err != nil {
		return pathError("write", f.path, err)
	}
	return nil
}

func (f *Folder) writeBelow(missing []string, name string, data []byte, confirm func(*File) error) error {
	if len(missing) == 0 {
		return f.replace(name, data, confirm)
	}
	err := f.handle.Mkdir(missing[0], 0o777)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return pathError("mkdir", f.Path(missing[0]), err)
	}
	created := err == nil
	child, err := f.enter(missing[0])
	if err != nil {
		return err
	}
	err = child.writeBelow(missing[1:], name, data, confirm)
	child.Close()
	if err == nil {
		return f.sync()
	}
	if created {
		_ = f.handle.Remove(missing[0]) // fails, rightly, if someone else has used it since
	}
	return err
}

func (f *Folder) replace(name string, data []byte, confirm func(*File) error) error {
	staged := stagedPrefix(name) + rand.Text()
	err := f.withCurrent(name, func(current *File) error {
		if err := f.stage(staged, data, current); err != nil {
			return pathError("write", f.Path(name), err)
		}
		return nil
	})
	if err == nil {
		err = f.swap(staged, name, confirm)
	}
	if err != nil {
		_ = f.handle.Remove(staged)
		return err
	}
	return f.sync()
}

// stagedPrefix starts the names of the files staged for name, which may itself be as long as names get.
func stagedPrefix(name string) string {
	return fmt.Sprintf(".rssrun-%08x", crc32.ChecksumIEEE([]byte(name)))
}

// stage writes the new file beside the one that it succeeds, if any.
func (f *Folder) stage(name string, data []byte, predecessor *File) error {
	mode := fs.FileMode(0o666)
	if predecessor != nil {
		mode = 0o600 // private until it has the old file's owner and mode
	}
	file, err := f.handle.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	failpoint.Before(failpoint.FileStage)
	defer failpoint.After(failpoint.FileStage)
	_, err = file.Write(data)
	if err == nil && predecessor != nil {
		err = inherit(file, predecessor)
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (f *Folder) swap(staged, name string, confirm func(*File) error) error {
	unlock, err := folderlock.Lock(f.handle)
	if err != nil {
		return pathError("write", f.Path(name), err)
	}
	defer unlock()
	if err := f.withCurrent(name, confirm); err != nil {
		return err
	}
	failpoint.Before(failpoint.FileRename)
	defer failpoint.After(failpoint.FileRename)
	if err := f.handle.Rename(staged, name); err != nil {
		return pathError("write", f.Path(name), errors.Unwrap(err))
	}
	return nil
}

// withCurrent calls use with the named file, or with nil if there is none.
func (f *Folder) withCurrent(name string, use func(*File) error) error {
	current, err := f.open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return use(nil)
	}
	if err != nil {
		return err
	}
	defer current.Close()
	return use(current)
}

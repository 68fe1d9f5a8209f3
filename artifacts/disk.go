package artifacts

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/internal/foldersync"
)

// disk keeps each artifact in the file dir/owner/id. IDs are random, so writers need no lock.
type disk struct{ dir string }

type diskBlob struct {
	*os.File
	linked bool // the names that lead to the file are durable
}

func (d disk) Create(owner, id string) (Blob, error) {
	if err := os.MkdirAll(filepath.Join(d.dir, owner), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(d.dir, owner, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &diskBlob{File: file}, nil
}

func (b *diskBlob) Sync() error {
	failpoint.Before(failpoint.ArtifactSync)
	defer failpoint.After(failpoint.ArtifactSync)
	if err := b.File.Sync(); err != nil {
		return err
	}
	if b.linked {
		return nil
	}
	owner := filepath.Dir(b.Name())
	err := errors.Join(foldersync.Sync(os.Open, owner), foldersync.Sync(os.Open, filepath.Dir(owner)))
	b.linked = err == nil
	return err
}

func (d disk) Open(owner, id string) (*Reader, error) {
	file, err := os.Open(filepath.Join(d.dir, owner, id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Reader{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

func (d disk) Remove(owner, id string) error { return os.Remove(filepath.Join(d.dir, owner, id)) }

func (d disk) RemoveOwner(owner string) error {
	failpoint.Before(failpoint.ArtifactRemove)
	defer failpoint.After(failpoint.ArtifactRemove)
	return os.RemoveAll(filepath.Join(d.dir, owner))
}

func (d disk) Size(owner string) (int64, error) {
	entries, err := list(filepath.Join(d.dir, owner))
	if err != nil {
		return 0, err
	}
	var total int64
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // removed since the listing
		}
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, nil
}

func (d disk) Owners() ([]string, error) {
	entries, err := list(d.dir)
	var owners []string
	for _, entry := range entries {
		if entry.IsDir() && isName(entry.Name()) {
			owners = append(owners, entry.Name())
		}
	}
	return owners, err
}

// list treats a missing folder as an empty one.
func list(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// cause leaves the store's paths out of an error that a model will read.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

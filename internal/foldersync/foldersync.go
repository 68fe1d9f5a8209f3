// Package foldersync makes the names in a folder durable, which syncing its files does not.
package foldersync

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// Sync syncs the folder that open gives for a name, such as [os.Open] or [os.Root.Open].
// It is no error if the system cannot sync a folder.
func Sync(open func(name string) (*os.File, error), name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := open(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

package server

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush makes all that is in a folder durable, far sooner than a sync of each file would.
func flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

// exchange swaps two folders in one step, if their file system can.
func exchange(a, b string) bool {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) == nil
}

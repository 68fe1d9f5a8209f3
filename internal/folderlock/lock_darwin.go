package folderlock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func tryLock(folder *os.Root) (unlock func(), err error) {
	dir, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = dir.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrLocked
		}
		return nil, err
	}
	return func() { _ = dir.Close() }, nil
}

package folderlock

import (
	"os"

	"golang.org/x/sys/unix"
)

// lockedByte is the offset that stands for the lock. Every release must agree on it.
const lockedByte = 0x72737372

// tryLock does not use flock, which scripts take on folders for as long as they run.
// A folder allows only read locks on a range, so each writer takes one and then looks
// for another's. Of two that meet, at least one sees the other and steps back.
func tryLock(folder *os.Root) (unlock func(), err error) {
	dir, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	control := func(command int, kind int16) (found int16, err error) {
		lock := unix.Flock_t{Type: kind, Start: lockedByte, Len: 1}
		err = unix.FcntlFlock(dir.Fd(), command, &lock)
		return lock.Type, err
	}
	unlock = func() {
		_, _ = control(unix.F_OFD_SETLK, unix.F_UNLCK) // a child that is being started may share the descriptor
		_ = dir.Close()
	}
	var other int16
	if _, err = control(unix.F_OFD_SETLK, unix.F_RDLCK); err == nil {
		other, err = control(unix.F_OFD_GETLK, unix.F_WRLCK)
	}
	if err == nil && other != unix.F_UNLCK {
		err = ErrLocked
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

//go:build unix

package checkpoint

import (
	"os"
	"syscall"
)

// lockShared returns nil if it fails. The lock lasts while any process has the file.
func lockShared(path string) *os.File {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil && syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil {
		_ = file.Close()
		return nil
	}
	return file
}

package fsconfine

import (
	"os"
	"syscall"
	"time"
)

// Pipes and devices live outside the file tree, and os.Root refuses their names.
const neverBlock = 0

// HardLinked reports whether the file has other names.
func (f *File) HardLinked() bool {
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// Changed returns when the file last changed.
func (f *File) Changed() time.Time { return f.Info.ModTime() }

// inherit has no mode to copy: the file takes its access list from its folder.
func inherit(*os.File, *File) error { return nil }

// writable leaves access lists to the write itself.
func (f *Folder) writable(string) error { return nil }

// sync has nothing to call: a folder opened for reading cannot be flushed.
func (f *Folder) sync() error { return nil }

package folderlock

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock creates a kernel object named after the folder, which cannot itself be locked.
// The object lasts while a handle to it is open, and whoever created it has the lock.
func tryLock(folder *os.Root) (unlock func(), err error) {
	dir, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(dir.Fd()), &info); err != nil {
		return nil, err
	}
	name := fmt.Sprintf(`Global\rssrun-%x-%x-%x`, info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow)
	object, err := windows.CreateMutex(nil, false, windows.StringToUTF16Ptr(name))
	unlock = func() { _ = windows.CloseHandle(object) }
	if errors.Is(err, windows.ERROR_ALREADY_EXISTS) {
		unlock()
		return nil, ErrLocked
	}
	return unlock, err
}

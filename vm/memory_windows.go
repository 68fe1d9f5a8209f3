package vm

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func commit(pages []byte) error {
	_, err := windows.VirtualAlloc(addressOf(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

func unreserve(reserved []byte) error {
	return windows.VirtualFree(addressOf(reserved), 0, windows.MEM_RELEASE)
}

// mapFile declines, because an open file would keep its cache entry from being renamed or removed.
func mapFile(*os.File, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func mapOver([]byte, *os.File) error { return errors.ErrUnsupported }

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

package vm

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseKernel keeps a guest's memory cheap. If it fails, nothing else is lost.
func adviseKernel(mapping []byte) {
	// A sandbox starts with a full fork, which would copy the page tables of every guest.
	_ = unix.Madvise(mapping, unix.MADV_DONTFORK)
	// Where huge pages are the default, each guest would take 2 MiB at a time.
	_ = unix.Madvise(mapping, unix.MADV_NOHUGEPAGE)
}

// trim gives back the pages that hold just what the kernel would put there again:
// the image, or zeros. A Go guest clears 400 KiB as it starts, and never uses them.
// No reader can tell, even while it happens.
func (m *linearMemory) trim() {
	memory, size := m.reserved[:m.committed], os.Getpagesize()
	resident := make([]byte, len(memory)/size)
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(unsafe.SliceData(memory))), uintptr(len(memory)), uintptr(unsafe.Pointer(unsafe.SliceData(resident))))
	if errno != 0 {
		return
	}
	zeros := make([]byte, size)
	isFresh := func(at int) bool {
		fresh := zeros
		if inImage := at - m.image.offset; m.image.file != nil && inImage >= 0 && inImage < len(m.image.content) {
			fresh = m.image.content[inImage:][:size]
		}
		return resident[at/size]&1 != 0 && bytes.Equal(memory[at:][:size], fresh)
	}
	// Reading a page of the image maps its neighbours too, so all are read before any is dropped.
	var spare [][]byte
	for at := 0; at < len(memory); at += size {
		start := at
		for at < len(memory) && isFresh(at) {
			at += size
		}
		if at > start {
			spare = append(spare, memory[start:at])
		}
	}
	for _, pages := range spare {
		_ = unix.Madvise(pages, unix.MADV_DONTNEED) // without it the pages stay
	}
}

package vm

import "golang.org/x/sys/unix"

func preferHugePages(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only advice
}

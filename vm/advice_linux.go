package vm

import "golang.org/x/sys/unix"

// leaveOutOfForks matters because a sandbox starts with a full fork, which would
// copy the page tables of every guest in the process.
func leaveOutOfForks(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_DONTFORK) // without it a fork is only slower
}

//go:build unix

package cli

import "syscall"

// keepOwnerAccess drops the part of the umask that would shut the user out of
// their own new state. Every mode there is given outright, so the rest cannot widen it.
func keepOwnerAccess() { syscall.Umask(syscall.Umask(0o077) & 0o077) }

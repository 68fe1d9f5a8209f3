//go:build unix

package cli

import "golang.org/x/sys/unix"

// inputWaits reports whether a line has been entered on standard input, and not read.
func inputWaits() bool {
	var stdin unix.FdSet // macOS cannot poll a terminal
	stdin.Set(unix.Stdin)
	ready, err := unix.Select(unix.Stdin+1, &stdin, nil, nil, &unix.Timeval{})
	return err == nil && ready > 0
}

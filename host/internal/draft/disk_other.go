//go:build !linux

package draft

// flush leaves it to the system, which has no call for one file system.
func flush(string) error { return nil }

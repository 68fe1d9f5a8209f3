//go:build !linux

package grants

// unshared has nobody to tell: commands are not confined here.
func unshared(string, int) []string { return nil }

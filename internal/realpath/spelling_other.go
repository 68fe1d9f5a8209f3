//go:build !darwin

package realpath

func spelling(path string) string { return path }

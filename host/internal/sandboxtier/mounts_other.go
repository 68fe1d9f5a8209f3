//go:build !linux

package sandboxtier

func mountsInNamespace() bool { return false }

//go:build !linux

package vm

func leaveOutOfForks([]byte) {}

//go:build !linux

package vm

func preferHugePages([]byte) {}

func leaveOutOfForks([]byte) {}

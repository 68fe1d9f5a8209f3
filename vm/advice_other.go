//go:build !linux

package vm

func leaveOutOfForks([]byte) {}

func (m *linearMemory) trim() {}

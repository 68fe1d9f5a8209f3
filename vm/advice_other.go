//go:build !linux

package vm

func adviseKernel([]byte) {}

func (m *linearMemory) trim() {}

package vm

import "github.com/tetratelabs/wazero/experimental"

const (
	pageSize = 64 << 10
	// wazero holds a memory's size in 32 bits, so the last page is out of reach.
	maxAddressable = 4<<30 - pageSize
)

// linearMemory is one guest's memory, and wazero's allocator for it. It is
// address space reserved outside Go's heap: it grows without copying, costs only
// the pages that the guest touches, and goes back to the system when the run ends.
type linearMemory struct {
	reserved  []byte
	committed int
	image     image
}

func newLinearMemory(initial, limit int64, from image) (*linearMemory, error) {
	reserved, err := reserve(int(min(limit, maxAddressable)))
	if err != nil {
		return nil, err
	}
	m := &linearMemory{reserved: reserved, image: from}
	// wazero panics if its first allocation fails, so that one is made here.
	if err = m.grow(int(initial)); err == nil {
		err = from.fill(reserved[:initial])
	}
	if err != nil {
		m.release()
		return nil, err
	}
	adviseKernel(reserved)
	return m, nil
}

func (m *linearMemory) grow(size int) error {
	if size <= m.committed {
		return nil
	}
	if err := commit(m.reserved[m.committed:size]); err != nil {
		return err
	}
	m.committed = size
	return nil
}

// Allocate implements experimental.MemoryAllocator.
func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.reserved)) || m.grow(int(size)) != nil {
		return nil
	}
	return m.reserved[:size:size]
}

// Free does nothing, as wazero skips it when instantiation fails. The run calls release.
func (m *linearMemory) Free() {}

func (m *linearMemory) release() {
	_ = unreserve(m.reserved) // fails only on a range that was not reserved
}

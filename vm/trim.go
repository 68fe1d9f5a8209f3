package vm

import (
	"sync"
	"time"
)

// trimAfter is how long a guest waits before its memory is trimmed: longer than
// most tools take, and shorter than a model does. Each 4 MiB of image, which a
// trim must read, adds as much again.
const trimAfter = 50 * time.Millisecond

// trimIfIdle trims the memory unless wake is called soon. Nothing may write to
// the memory, or grow it, until wake has returned.
func (m *linearMemory) trimIfIdle() (wake func()) {
	var trimming sync.Mutex
	awake := false
	timer := time.AfterFunc(trimAfter*time.Duration(1+len(m.image.content)>>22), func() {
		trimming.Lock()
		defer trimming.Unlock()
		if !awake {
			m.trim()
		}
	})
	return func() {
		timer.Stop()
		trimming.Lock()
		defer trimming.Unlock()
		awake = true
	}
}

package cli

import (
	"runtime"
	"runtime/debug"
)

// largeHeap is over twice what an ordinary run has allocated by its start.
const largeHeap = 32 << 20

// releaseLoadedCopies frees what storing or loading a long prompt or journal has left behind. The
// collector last saw those copies in use, so it would let the run pile as much again on top of them.
func releaseLoadedCopies() {
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > largeHeap {
		debug.FreeOSMemory()
	}
}

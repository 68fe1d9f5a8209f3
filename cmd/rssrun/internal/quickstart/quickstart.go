// Package quickstart puts off the first garbage collection of a process that imports it.
//
// Go first collects at 4 MiB, so a short run would collect three times, for a
// sixth of its CPU time, and free next to nothing. After the first collection
// the usual setting is back, and a GOGC in the environment is left alone.
package quickstart

import (
	"os"
	"runtime"
	"runtime/debug"
)

// firstPercent scales Go's 4 MiB to 12.
const firstPercent = 300

// It is an initialiser because those of the libraries allocate most of the 4 MiB.
func init() {
	if os.Getenv("GOGC") == "" {
		delayFirstCollection()
	}
}

func delayFirstCollection() {
	usual := debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new([64]byte), func(usual int) {
		if current := debug.SetGCPercent(usual); current != firstPercent {
			debug.SetGCPercent(current) // a helper process has chosen its own
		}
	}, usual)
}

//go:build !unix

package chat

import "os"

// There is no such signal here: the next key or line is drawn at the new size.
func notifyResize(chan<- os.Signal) {}

// Nor are there jobs to stop.
func stopJob() {}

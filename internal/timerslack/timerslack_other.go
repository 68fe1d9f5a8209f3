//go:build !linux

package timerslack

// Restart does nothing: timer slack is Linux's.
func Restart() {}

// AsGiven calls start.
func AsGiven(start func()) { start() }

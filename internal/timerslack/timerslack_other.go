//go:build !linux

package timerslack

// Widen does nothing: timer slack is Linux's.
func Widen() {}

// AsBefore calls start.
func AsBefore(start func()) { start() }

//go:build !unix

package cli

// inputWaits cannot tell: a console reports keys and focus changes, not whole lines.
func inputWaits() bool { return false }

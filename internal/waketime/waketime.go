// Package waketime compares the times at which something falls due. The zero time means never.
package waketime

import "time"

// Earliest returns the sooner of two times, which is zero only if both are.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

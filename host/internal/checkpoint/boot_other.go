//go:build !linux

package checkpoint

import "time"

// bootTime is not known here.
func bootTime() time.Time { return time.Time{} }

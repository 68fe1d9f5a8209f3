package sandbox

import "github.com/rssrun/rssrun/internal/realpath"

// KeepsReadOnly reports whether the tier can keep commands from every kind of change to a
// real path: to modes, owners, times and attributes as well as to content and names.
func (t Tier) KeepsReadOnly(path string) bool {
	if t == TierLandlock { // which shares this folder with the host
		return !realpath.Within(path, "/dev/shm")
	}
	return t == TierNamespaces || t == TierSeatbelt
}

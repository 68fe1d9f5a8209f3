package sandbox

import (
	"errors"
	"os"
	"path/filepath"
)

// The parts of a folder that holds an overlay's changes. The helper makes the proof, in the work folder, once it has mounted.
const overlayUpper, overlayWork, overlayProof = "upper", "work", "mounted"

// PrepareOverlay readies a folder in root to be a value of [Config.Overlays]. It keeps earlier changes.
func PrepareOverlay(root *os.Root, name string) error {
	return errors.Join(
		root.MkdirAll(filepath.Join(name, overlayUpper), 0o700),
		root.MkdirAll(filepath.Join(name, overlayWork), 0o700),
		root.RemoveAll(filepath.Join(name, overlayWork, overlayProof)),
	)
}

// Overlaid reports whether a sandbox that has just started keeps an overlay's changes in the
// prepared folder. If not, the tier or the machine has no overlays, and the Read folder is read-only.
func Overlaid(changes string) bool {
	_, err := os.Lstat(filepath.Join(changes, overlayWork, overlayProof))
	return err == nil
}

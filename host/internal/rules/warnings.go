package rules

import (
	"fmt"
	"slices"
)

const maxWarnings = 20

// warnings keeps the first few, so that no file can flood the screen.
type warnings struct {
	first []string
	more  int
}

func (w *warnings) add(format string, args ...any) {
	switch warning := fmt.Sprintf(format, args...); {
	case slices.Contains(w.first, warning):
	case len(w.first) < maxWarnings:
		w.first = append(w.first, warning)
	default:
		w.more++
	}
}

func (w *warnings) list() []string {
	if w.more == 0 {
		return w.first
	}
	return append(w.first, fmt.Sprintf("%d more are not used either", w.more))
}

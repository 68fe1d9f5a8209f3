package server

import (
	"strings"
	"unicode"
)

const (
	// labelPrefix keeps a client's labels apart from the server's own among a run's settings.
	labelPrefix = "label."

	maxLabels          = 16
	maxLabelKeyBytes   = 64
	maxLabelValueBytes = 256
)

// addLabels puts a client's labels among those of a run's settings.
func addLabels(stored, given map[string]string) error {
	if len(given) > maxLabels {
		return invalid("a run may have %d labels at most", maxLabels)
	}
	for key, value := range given {
		switch {
		case key == "" || len(key) > maxLabelKeyBytes || strings.ContainsFunc(key, func(c rune) bool { return c == '=' || unicode.IsControl(c) }):
			return invalid("label %.80q: a key is 1 to %d bytes on one line, with no =", key, maxLabelKeyBytes)
		case len(value) > maxLabelValueBytes || strings.ContainsFunc(value, unicode.IsControl):
			return invalid("label %q: a value is up to %d bytes on one line", key, maxLabelValueBytes)
		}
		stored[labelPrefix+key] = value
	}
	return nil
}

// clientLabels picks a client's labels out again.
func clientLabels(stored map[string]string) map[string]string {
	labels := map[string]string{}
	for key, value := range stored {
		if key, ok := strings.CutPrefix(key, labelPrefix); ok {
			labels[key] = value
		}
	}
	return labels
}

// Package setting lets a library's message name a setting in its user's terms:
// as a Go field for an embedder, and as a flag on the command line.
package setting

import "cmp"

// Names maps a field of the host's Settings, such as "Sandbox.Network", to what
// the user changes it with. A nil map is for an embedder.
type Names map[string]string

// Of returns the user's name for a field.
func (n Names) Of(field string) string { return cmp.Or(n[field], "Settings."+field) }

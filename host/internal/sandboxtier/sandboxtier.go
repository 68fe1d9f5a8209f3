// Package sandboxtier tells which sandbox a run's commands will get, before any has started.
package sandboxtier

import (
	"context"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

// Expect returns the tier that this machine offers. Where namespaces work, it
// costs one fork. Elsewhere it starts an empty sandbox.
func Expect(ctx context.Context) sandbox.Tier {
	if mountsInNamespace() {
		return sandbox.TierNamespaces
	}
	return sandbox.Probe(ctx).Tier
}

// AtLeast returns a tier that this machine is sure to offer, and [sandbox.TierNone] only if it offers none.
// It usually needs no fork, which would hold up a start by a tenth.
func AtLeast(ctx context.Context) sandbox.Tier {
	if landlockIsUnhindered() {
		return sandbox.TierLandlock
	}
	return Expect(ctx)
}

// Package sandboxtier tells which sandbox a run's commands can count on, before any has started.
package sandboxtier

import (
	"context"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

// best returns the tier that this machine offers. Where namespaces work, it
// costs one fork. Elsewhere it starts an empty sandbox.
func best(ctx context.Context) sandbox.Tier {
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
	return best(ctx)
}

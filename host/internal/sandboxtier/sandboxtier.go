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

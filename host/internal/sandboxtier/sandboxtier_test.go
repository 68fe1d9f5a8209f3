package sandboxtier

import (
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
)

func TestTheQuickLookAgreesWithARealSandbox(t *testing.T) {
	for name, machine := range map[string]sandboxtest.Machine{
		"this machine": {}, "an ordinary user": {OrdinaryUser: true}, "no namespaces": {NoNamespaces: true}, "no mounts": {NoMounts: true},
	} {
		t.Run(name, func(t *testing.T) {
			machine.Run(t, func(t *testing.T) {
				want := sandbox.Probe(t.Context()).Tier
				if got, quick := best(t.Context()), mountsInNamespace(); got != want || quick != (want == sandbox.TierNamespaces) {
					t.Errorf("expected %s (by one fork: %t), but the sandbox got %s", got, quick, want)
				}
				if least := AtLeast(t.Context()); (least == sandbox.TierNone) != (want == sandbox.TierNone) {
					t.Errorf("promised at least %s, but the sandbox got %s", least, want)
				}
			})
		})
	}
}

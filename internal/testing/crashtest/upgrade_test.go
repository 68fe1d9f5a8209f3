//go:build unix

package crashtest

import (
	"os"
	"testing"
)

func crashWhileUpgrading(t *testing.T, at string) (reached bool) {
	w := world{}.create(t)
	must(0, os.CopyFS(w.state(), os.DirFS("../../../testdata/format1/state")))
	reached = w.live(t, life{CrashAt: at, Interrupt: onlyOpen})
	h := w.open()
	defer h.Close()
	runs := must(h.Runs(t.Context(), 0))
	for _, run := range runs {
		if _, err := h.Recording(t.Context(), run.ID); err != nil {
			t.Fatalf("%s: %v", at, err)
		}
	}
	if len(runs) != 2 {
		t.Fatalf("%s: %d runs are left of 2", at, len(runs))
	}
	return reached
}

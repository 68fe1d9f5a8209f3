package sandbox

import (
	"os"
	"slices"
	"testing"
)

func TestTestimonyTellsTheUsersSaveFromALapse(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/config")
		config := w.path("ws/config")
		w.start(Config{})
		w.must(w.Protect(Protection{Guarded: []string{config}}))
		w.spawn("exec sleep 60", nil)
		if w.tier == TierLandlock {
			if testimony := w.Testify(); len(testimony.Held) > 0 {
				w.Errorf("without mounts: %+v", testimony)
			}
			return
		}
		w.create("ws/config.lock")
		w.must(os.Rename(config+".lock", config))
		if testimony := w.Testify(); !slices.Equal(testimony.Held, []string{config}) || len(testimony.Lapses) > 0 {
			w.Errorf("after the user's save: %+v", testimony)
		}
		w.denies("echo theirs > config")

		w.must(os.Remove(config))
		if testimony := w.Testify(); len(testimony.Held) > 0 {
			w.Errorf("while it is missing: %+v", testimony)
		}
		w.allows("printf theirs > draft; mv draft config")
		if lapses := w.Testify().Lapses; len(lapses) != 1 || string(lapses[0].Before) != "original" || string(lapses[0].After) != "theirs" {
			w.Errorf("after a command made it: %q", lapses)
		}
	})
}

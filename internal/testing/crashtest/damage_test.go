//go:build unix

package crashtest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// crashed returns a world whose run was killed after two of its three effects.
func crashed(t *testing.T) world {
	w := world{Script: script{{effect}, {effect}, {effect}}}.create(t)
	if !w.live(t, life{CrashAt: "after model-call:3"}) {
		t.Fatal("the point is never reached")
	}
	return w
}

func TestADamagedStoreIsReportedAndRepeatsNothing(t *testing.T) {
	firstCall := []byte(`"call_id":"t0c0"`)
	alter := func(data []byte) []byte { return bytes.ReplaceAll(data, firstCall, bytes.ToUpper(firstCall)) }
	cut := func(data []byte) []byte { return data[:bytes.Index(data, firstCall)] }
	for name, damage := range map[string]struct {
		file   string
		change func([]byte) []byte
	}{
		"an altered database": {"journal.db", alter},
		"a cut database":      {"journal.db", cut},
		"an altered log":      {"journal.db-wal", alter},
		"a cut log":           {"journal.db-wal", cut},
	} {
		t.Run(name, func(t *testing.T) {
			w := crashed(t)
			if damage.file == "journal.db" {
				must(0, w.open().Close()) // moves the log into it
			}
			path := filepath.Join(w.state(), damage.file)
			must(0, os.WriteFile(path, damage.change(must(os.ReadFile(path))), 0o600))
			for range 2 {
				w.fails(t, "damaged", "journal.db")
			}
			if done := w.effects(); done["t0c0"] != 1 || done["t1c0"] != 1 || done["t2c0"] != 0 || len(w.notes("asked")) != 3 {
				t.Fatalf("the run went on: %v", done)
			}
		})
	}
}

func TestMovingTheDatabaseAwayStartsAfresh(t *testing.T) {
	w := crashed(t)
	must(0, os.Rename(filepath.Join(w.state(), "journal.db"), filepath.Join(w.Dir, "moved")))
	h := w.open()
	defer h.Close()
	if runs, err := h.Runs(t.Context(), 0); len(runs) != 0 || err != nil {
		t.Fatalf("got %v, %v", runs, err)
	}
}

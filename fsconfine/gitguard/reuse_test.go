//go:build unix

package gitguard

import (
	"strings"
	"testing"
	"time"
)

func TestAKillInALaterCommandLeavesALedger(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"alone":                       func(*world) {},
		"after another run has ended": func(w *world) { w.guard().Close() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "repo .")
			letStampsSettle()
			g := w.guard()
			g.endCommand()
			meanwhile(w)
			g.startCommand()
			w.sh("hook .git/hooks/pre-commit")
			if notes := w.guard().endCommand(); len(notes) == 0 || w.fires("commit") {
				t.Errorf("the hook was adopted; notes: %q", notes)
			}
		})
	}
}

func TestAConfigAndItsStandInFollowEachOtherAfterARest(t *testing.T) {
	w := newWorld(t, "repo .")
	g := w.guard()
	lend := func() string { return ".git/config" + g.LendConfigs(func(string) bool { return true }) }
	standIn := lend()
	for _, c := range []struct{ from, to, name string }{{standIn, ".git/config", "run"}, {".git/config", standIn, "user"}} {
		letStampsSettle()
		lend()
		w.sh("git config -f " + c.from + " user.name " + c.name)
		lend()
		if got := strings.TrimSpace(w.sh("git config -f " + c.to + " user.name")); got != c.name {
			t.Errorf("%s has %q, want %q", c.to, got, c.name)
		}
	}
}

// letStampsSettle waits until the Guard may rely on the files' times.
func letStampsSettle() { time.Sleep(30 * time.Millisecond) }

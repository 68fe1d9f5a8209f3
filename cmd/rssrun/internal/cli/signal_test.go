//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSignalsAndALoopsOwnApproval(t *testing.T) {
	u, puppet := newUser(t), filepath.Join(t.TempDir(), "puppet.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", puppet, "../../../../host/testdata/puppet")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	u.output(build)
	moves := u.put("moves.json", []byte(`[{"op":"signal.wait","name":"paid","timeout_ms":86400000},
		{"op":"approval.ask","title":"Ship it","payload":"to \u001b[2JOslo"}, "sleep 48h"]`))

	holds(t, u.expect(exitWaiting, "run", puppet, "--model", "m", "-p", "hi", "--input", moves), `waits for signal "paid" until 2`, " paid JSON")
	holds(t, u.expect(0, "runs", "--json"), `"waits_for":"signal"`)
	holds(t, u.expect(exitWaiting, "resume", "last"), `waits for signal "paid" until 2`)
	holds(t, u.expect(exitNotStarted, "signal", "last"), "missing NAME")
	holds(t, u.expect(exitNotStarted, "signal", "last", "paid", "cents"), "not JSON")
	for _, value := range []string{`"once"`, `"twice"`} {
		u.expect(exitWaiting, "signal", "last", "note", value, "--idempotency-key", "k")
	}
	u.expect(exitWaiting, "signal", "last", "low", "-5", "--idempotency-key", "-1")
	holds(t, u.expect(exitWaiting, "signal", "last", "paid", `{"cents": 1200}`), `signal: paid {"cents":1200}`, "? approval.ask Ship it", "Oslo", "!\x1b")
	holds(t, u.expect(exitWaiting, "approve", "last"), "waits for a timer until 2", "rssrun resume")
	holds(t, u.expect(0, "runs", "--json"), `"waits_for":"timer"`)
	u.expect(0, "stop", "last")
	holds(t, u.expect(0, "show", "last"), `note "once"`, "low -5", "!twice")
	holds(t, u.expect(exitNotStarted, "signal", "last", "paid"), "has ended")
	u.expect(0, "replay", "last")
}

package host_test

import (
	"encoding/json"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestTheModelAndTheUserAreToldOfALimit(t *testing.T) {
	if report := sandbox.Probe(t.Context()); report.Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", report.Reason)
	}
	f := open(t)
	for name, c := range map[string]struct {
		limits host.Sandbox
		line   string
	}{
		"Sandbox.MaxMemory":    {host.Sandbox{MaxMemory: 16 << 20}, "(head -c 48M /dev/zero; sleep 20) | tail"},
		"Sandbox.MaxTempSize":  {host.Sandbox{MaxTempSize: 1 << 20}, `head -c 2M /dev/urandom > "$TMPDIR/big"; sleep 5`},
		"Sandbox.MaxProcesses": {host.Sandbox{MaxProcesses: 20}, "for i in $(seq 100); do sleep 5 & done; wait"},
	} {
		task := f.task(use("terminal", shell(c.line)), say("done"))
		task.Settings.Sandbox = c.limits
		events := f.run(task)
		result := events.of(host.ToolOutput)[0].Result
		contains(t, result.Content, name)
		forUser := []any{result.Data["hint"]}
		for _, event := range events {
			forUser = append(forUser, event.Warnings)
		}
		contains(t, string(must(json.Marshal(forUser))), name)
	}
}

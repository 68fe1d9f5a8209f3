package server

import (
	"encoding/json"
	"fmt"
	"path"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestAContinuationHasWhatBothTheRunAndTheServerAllow(t *testing.T) {
	deny, allow := tool.Rule{Verdict: tool.Deny, Path: "x"}, tool.Rule{Verdict: tool.Allow, Tool: "terminal"}
	strict := host.Settings{Policy: tool.Policy{Mode: tool.AskMode, Rules: []tool.Rule{deny}}, Sandbox: host.Sandbox{AllowHosts: []string{"a.test"}}}
	lax := host.Settings{Policy: tool.Policy{Rules: []tool.Rule{allow}}, Sandbox: host.Sandbox{Off: true, Network: true, AllowWrite: []string{"/w"}}, Env: []string{"A"}}
	wildcard := host.Settings{Sandbox: host.Sandbox{AllowHosts: []string{"*.test", "b.example"}}}
	for _, c := range []struct {
		earlier, server host.Settings
		request, want   string
	}{
		{strict, lax, `{}`, "ask [deny] false false [a.test] [] []"},
		{lax, strict, `{}`, "ask [deny] false false [a.test] [] []"},
		{strict, strict, `{}`, "ask [deny] false false [a.test] [] []"},
		{lax, lax, `{}`, "workspace [allow] true true [] [/w] [A]"},
		{strict, lax, `{"mode":"workspace","network":true}`, "workspace [deny] false true [] [] []"},
		{strict, wildcard, `{}`, "ask [deny] false false [a.test] [] []"},
		{strict, host.Settings{}, `{}`, "ask [deny] false false [] [] []"},
	} {
		var n narrowing
		must(0, json.Unmarshal([]byte(c.request), &n))
		s := must(n.applyAfter(c.earlier, c.server, nil))
		var verdicts []tool.Verdict
		for _, rule := range s.Policy.Rules {
			verdicts = append(verdicts, rule.Verdict)
		}
		if got := fmt.Sprintln(s.Policy.Mode, verdicts, s.Sandbox.Off, s.Sandbox.Network, s.Sandbox.AllowHosts, s.Sandbox.AllowWrite, s.Env); got != c.want+"\n" {
			t.Errorf("%s after %+v on %+v: got %s, want %s", c.request, c.earlier, c.server, got, c.want)
		}
	}
}

func TestAContinuedRunStaysReadOnly(t *testing.T) {
	s := newService(t).work()
	first := s.submit(object{"mode": "read-only"})
	s.await(first, "completed")
	for asked, want := range map[string]tool.Mode{"": tool.ReadOnlyMode, "workspace": tool.WorkspaceMode} {
		next := s.submit(object{"continue": path.Base(first), "mode": asked})
		if got := s.events(next)[0].Settings.Policy.Mode; got != want {
			t.Errorf("with mode %q, got %s", asked, got)
		}
	}
}

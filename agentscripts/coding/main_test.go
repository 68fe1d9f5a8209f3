package main

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

func TestPromptNamesOnlyWhatTheRunHas(t *testing.T) {
	editors := []rssrun.Tool{{Name: "patch"}, {Name: "write_file"}}
	for name, c := range map[string]struct {
		run               rssrun.Run
		edits, repository bool
	}{
		"usual":        {rssrun.Run{Workspace: "/w", Tools: editors}, true, true},
		"read-only":    {rssrun.Run{Workspace: "/w", Tools: editors, Environment: rssrun.Environment{Mode: "read-only"}}, false, true},
		"fewer tools":  {rssrun.Run{Workspace: "/w", Tools: editors[:1]}, false, true},
		"no workspace": {rssrun.Run{}, false, false},
	} {
		got := promptFor(&c.run)
		if strings.Contains(got, "write_file") != c.edits || strings.Contains(got, "repository") != c.repository || strings.Contains(got, "{") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

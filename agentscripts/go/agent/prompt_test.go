package agent

import (
	"testing"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

func TestDescribeNoWorkspace(t *testing.T) {
	run := rssrun.Run{Platform: "linux", Instructions: "Be brief.", Environment: rssrun.Environment{Date: "2026-01-31", GitStatus: "none"}}
	want := "\nThis run has no workspace, and so no file or command tools. It started on 2026-01-31.\n\n# Instructions to follow\n\nBe brief.\n"
	if got := DescribeWorkspace(&run); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

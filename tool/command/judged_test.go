//go:build unix

package command

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestActionsShowAllThatIsToBeJudged(t *testing.T) {
	f := newFixture(t, Options{})
	prepare := func(which int, args object) *tool.Action {
		arguments, _ := json.Marshal(args)
		action, err := f.Tools()[which].Prepare(f.ctx, tool.Call{Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		return action
	}
	argv := shell("cat # " + strings.Repeat("x", 5000) + " the end")
	start := prepare(0, object{"argv": argv, "stdin": "fed", "background": true})
	if !slices.Equal(start.Argv, argv) || start.Input != "fed" || start.Harmless || !strings.Contains(start.Summary, "the end") {
		t.Errorf("terminal: %.200v", start)
	}
	id := start.Run(f.ctx).Data["process_id"]
	for action := range strings.FieldsSeq("poll wait log write close kill") {
		got := prepare(1, object{"action": action, "process_id": id, "data": "more"})
		if writes := action == "write"; got.Harmless == writes || (got.Input == "more") != writes || !strings.Contains(got.Summary, "the end") {
			t.Errorf("%s: %.200v", action, got)
		}
	}
}

package display

import (
	"cmp"
	"strings"

	"github.com/rssrun/rssrun/host"
)

// ShowRequest shows all of a call that waits for approval. Nothing is clipped,
// and each line is marked, so that a command can neither hide nor fake a part of it.
func (t *Transcript) ShowRequest(request host.Event) {
	t.release()
	t.screen.Rest()
	if request.Agent == "" {
		t.approved = request.CallID
	}
	what := cmp.Or(request.Summary, request.Arguments)
	who := Line(request.Name, lineWidth)
	if request.Agent != "" {
		who = "agent " + Line(request.Agent, lineWidth) + ": " + who
	}
	t.screen.line(span{yellow, "? " + who + " "}, span{bold, strings.ReplaceAll(what, "\n", "\n    | ")})
	t.showDiff(request.Diff)
	if request.Input != "" {
		t.screen.line(span{plain, indent("    < ", request.Input)})
	}
}

// ShowDecision shows the answer to the request above it.
func (t *Transcript) ShowDecision(decision host.Decision) {
	decision, _ = decision.Split()
	t.screen.Note("    %s", map[host.Decision]string{
		host.ApproveOnce: "approved", host.ApproveForRun: "approved for the rest of the run", host.Refuse: "denied",
	}[decision])
}

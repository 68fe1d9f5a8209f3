package toolcall

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
)

// asker returns a call's [tool.Call.Ask], or nil if nobody is there. A question does not outlive its
// call, so it cannot suspend the run, and is not journaled: what a person types goes only to the tool.
func (r *Runner) asker(c *state.Call) func(context.Context, *tool.Question) (bool, error) {
	if r.Approver == nil {
		return nil
	}
	about, hide := c.Event(api.ApprovalRequested), r.hider(c)
	about.RunID = r.Log.RunID
	clean := func(text string) string { return r.Redactor.Known(hide(state.ValidText(text))) }
	return func(ctx context.Context, question *tool.Question) (bool, error) {
		question.Message, question.URL = clean(question.Message), clean(question.URL)
		request := about
		request.Time, request.Question = state.Now(), question
		request.Summary = fmt.Sprintf("%s asks: %s", question.From, question.Message)
		request.Input = cmp.Or(question.URL, clean(listDefaults(question.Fields)))
		decision, err := fault.Contain(ctx, "the approver", fault.Grace, func() (api.Decision, error) { return r.Approver(ctx, request) })
		return err == nil && (decision == api.ApproveOnce || decision == api.ApproveForRun), err
	}
}

// listDefaults shows what a plain yes would send.
func listDefaults(fields []*tool.Field) string {
	lines := make([]string, len(fields))
	for i, field := range fields {
		lines[i] = field.Label() + ": " + cmp.Or(field.Text(), "(empty)")
	}
	return strings.Join(lines, "\n")
}

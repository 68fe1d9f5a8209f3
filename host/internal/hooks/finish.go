package hooks

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/tool"
)

// maxFailedFinishes keeps a check that cannot pass from using up the run's budget.
const maxFailedFinishes = 5

// Finish returns nil if the run may complete with this answer. Otherwise it returns a refusal for
// a loop that can go on, or else why the run must stop.
func (r *Runner) Finish(ctx context.Context, text string, value json.RawMessage, canGoOn bool) error {
	s := r.Log.State
	if s.Setup.Agent != "" || onlyCompacted(s) { // a child's work is checked when the top run finishes
		return nil
	}
	run, err := r.runAll(ctx, api.Event{}, input{On: api.AtFinish, Text: &text, Value: value})
	switch {
	case run == nil:
		return err
	case s.FailedFinishes >= maxFailedFinishes:
		return fault.Fail(fault.New(api.CodeHookFailed, "after %d tries, %s:\n%s", s.FailedFinishes, headline(run), tail(run.Result.Content)))
	case !canGoOn || run.Result.Error.Code == tool.NotExecuted: // which is not the model's to mend
		return fault.Fail(fault.New(api.CodeHookFailed, "%s:\n%s", headline(run), tail(run.Result.Content)))
	}
	return fault.New(api.CodeHookFailed, "%s:\n%s", headline(run), run.Result.Content)
}

// onlyCompacted reports whether the run was given no task but to shorten its conversation, and has done no other.
func onlyCompacted(s *state.State) bool {
	var given struct{ Command string }
	return s.Prompt == "" && s.ToolCalls == 0 && len(s.Children) == 0 && json.Unmarshal(s.Setup.Input, &given) == nil && given.Command == "compact"
}

// tail returns the end of a hook's output, where its verdict usually is.
func tail(output string) string {
	const most = 2000
	if len(output) <= most {
		return output
	}
	return "…" + strings.ToValidUTF8(output[len(output)-most:], "")
}

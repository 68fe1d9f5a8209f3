package state

import (
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// A HookRun is one use of a hook.
type HookRun struct {
	// Key stands for the hook and what it was asked.
	Key     string
	On      api.HookPoint
	Summary string
	// Result is nil while the hook runs, and stays so if it is cut off.
	Result    *tool.Result
	startedAt time.Time
}

// HookRuns returns those of a call, in order, or with "" those of the finish that is under way.
func (s *State) HookRuns(callID string) []*HookRun { return *s.hookRuns(callID) }

func (s *State) hookRuns(callID string) *[]*HookRun {
	if callID == "" {
		return &s.finishHooks
	}
	return &s.Open[callID].Hooks
}

func (s *State) advanceHook(e *Entry) {
	runs := s.hookRuns(e.CallID)
	if e.Type == api.HookStarted {
		*runs = append(*runs, &HookRun{Key: e.HookKey, On: e.Hook, Summary: e.Summary, startedAt: e.Time})
		return
	}
	run := (*runs)[len(*runs)-1]
	if run.Result = e.Result; e.Hook == api.AtFinish && !e.Result.OK {
		s.FailedFinishes++
	}
	if s.Settings.Policy.Mode != tool.ReadOnlyMode { // so that a formatter's change is not taken for the user's
		s.notes.Store(files.ActivityKey, files.AddActivity(s.Recall(files.ActivityKey), run.startedAt, e.Time, ""))
	}
}

package state

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// A Call is a tool call on its way from the request to the result.
type Call struct {
	ID, Name, Arguments string
	Thread              string // empty for the loop's own
	Refusal             *tool.Error
	Intent              string
	Approval            *Approval
	Requested, Started  bool
	Served              bool // the loop has spawned an agent or waited for it: see [State.ServedCall]
	Result              *tool.Result
	Reply               json.RawMessage // see [Private]
	Hooks               []*HookRun
	startedAt           time.Time
}

// Event begins an event about the call.
func (c *Call) Event(eventType api.EventType) api.Event {
	return api.Event{Type: eventType, Thread: c.Thread, CallID: c.ID, Name: c.Name}
}

// Arguments reads no arguments as an empty object, as models mean it.
func Arguments(text string) json.RawMessage {
	if strings.TrimSpace(text) == "" {
		return json.RawMessage("{}")
	}
	return json.RawMessage(text)
}

// FreshCallID returns an id that is neither taken nor known to the run. It has nine letters and digits, which is all that some servers take.
func (s *State) FreshCallID(taken map[string]bool) string {
	for n := len(s.CallIDs) + len(taken); ; n++ {
		if id := fmt.Sprintf("c%08d", n); !s.CallIDs[id] && !taken[id] {
			return id
		}
	}
}

// Spec finds one of the tools that the run started with.
func (s *State) Spec(name string) (tool.Spec, bool) {
	if i := slices.IndexFunc(s.Setup.Tools, func(spec tool.Spec) bool { return spec.Name == name }); i >= 0 {
		return s.Setup.Tools[i], true
	}
	return tool.Spec{}, false
}

func (s *State) advanceCall(e *Entry) {
	if e.Type == api.ToolRequested && e.Thread == "" {
		s.LoopCall = &Call{ID: e.CallID, Name: e.Name, Arguments: e.Arguments}
		s.Open[e.CallID], s.CallIDs[e.CallID] = s.LoopCall, true
		if s.Failure != nil && s.Failure.Code == api.CodeIncomplete {
			s.Failure = nil // the loop goes by what it finds for itself, such as a test's result
		}
	}
	c := s.Open[e.CallID]
	if e.Result != nil {
		c.Result = e.Result
	}
	s.remember(e.Remember)
	switch e.Type {
	case api.ToolRequested:
		c.Requested = true
		if spec, _ := s.Spec(c.Name); spec.OnDemand && c.Thread != "" {
			s.notes.Store(tool.LoadedKey(c.Name), "called")
		}
	case api.ToolStarted:
		c.Started, c.startedAt, c.Intent = true, e.Time, e.Intent
	case api.ToolOutput:
		c.Reply = e.Reply
		s.noteActivity(c, e.Time)
	case api.ToolCompleted, api.ToolFailed:
		s.closeCall(c)
	}
}

func (s *State) closeCall(c *Call) {
	delete(s.Open, c.ID)
	s.Answered = append(s.Answered, c)
	if c.Result.OK || c.Result.Error.Code != tool.NotExecuted {
		s.ToolCalls++
	}
	if t := s.Threads[c.Thread]; t != nil {
		t.Open = slices.DeleteFunc(t.Open, func(other *Call) bool { return other == c })
		result := provider.Part{Kind: provider.ToolResult, CallID: c.ID, Name: c.Name, Text: c.Result.Content, IsError: !c.Result.OK}
		t.add(&provider.Message{Role: provider.Tool, Parts: append([]provider.Part{result}, c.Result.Parts...)})
	}
}

// noteActivity tells the file tools when a call that may change files behind their
// back was at work, so that they can tell its changes from the user's.
func (s *State) noteActivity(c *Call, ended time.Time) {
	if spec, known := s.Spec(c.Name); !known || spec.ReadOnly || c.Name == "write_file" || c.Name == "patch" {
		return
	}
	if s.Settings.Policy.Mode == tool.ReadOnlyMode {
		return // its commands change no file
	}
	if failure := c.Result.Error; failure != nil && (failure.Code == tool.Interrupted || failure.Code == tool.NotExecuted) {
		return // its result may come long after a crash
	}
	process, _ := c.Result.Data["process_id"].(string)
	s.notes.Store(files.ActivityKey, files.AddActivity(s.Recall(files.ActivityKey), c.startedAt, ended, process))
}

// endActivity leaves the time in which no run was driven to the user, although a session's processes were alive.
func (s *State) endActivity() {
	if record := s.Recall(files.ActivityKey); record != "" {
		s.notes.Store(files.ActivityKey, files.EndActivity(record))
	}
}

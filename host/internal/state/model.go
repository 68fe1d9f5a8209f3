package state

import (
	"cmp"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

func (s *State) endModelCall(e *Entry) {
	s.Asking = slices.DeleteFunc(s.Asking, func(thread string) bool { return thread == e.Thread })
	if e.Type == api.ModelCompleted || e.ToLoop {
		s.Settled[e.Thread] = e
	}
}

func (s *State) addAnswer(e *Entry) {
	s.endModelCall(e)
	s.Turns++
	s.Usage.Add(*e.Usage)
	s.LastModel = e.Model
	if e.Thread == MainThread {
		s.Answer, s.Failure, s.Gauge = e.Message.Text(), unfinished(e.StopReason), *e.Gauge
		s.mainAnswered = true
	} else if e.AsResult && !s.mainAnswered {
		s.Answer = e.Message.Text()
	}
	t := s.Threads[e.Thread]
	if e.Gauge != nil {
		t.Asked = Asked{*e.Gauge, e.Model, len(t.Messages)}
	}
	s.learnWindow(e.Model, cmp.Or(e.Window, t.Asked.Window))
	t.add(e.Message)
	for _, part := range e.Message.ToolCalls() {
		c := &Call{ID: part.CallID, Name: part.Name, Arguments: part.Arguments, Thread: t.Name, Refusal: e.Refusals[part.CallID]}
		s.Open[c.ID], s.CallIDs[c.ID] = c, true
		t.Open = append(t.Open, c)
	}
}

// unfinished says why an answer that stopped for this reason cannot be a run's result, if it cannot.
func unfinished(reason provider.StopReason) *api.Error {
	switch reason {
	case provider.StopLength:
		return fault.New(api.CodeIncomplete, "the model's last answer was cut off by the output cap")
	case provider.StopTextCall:
		return fault.New(api.CodeIncomplete, "the model wrote its last tool call as text, so it did not run")
	case provider.StopRefusal:
		return fault.New(string(provider.Refusal), "the model refused to answer")
	}
	return nil
}

func (s *State) noteFailure(e *Entry) {
	s.endModelCall(e)
	if e.Thread == MainThread {
		s.Failure = e.Error
	}
	if e.Usage != nil {
		s.Usage.Add(*e.Usage)
	}
	s.learnWindow(e.Model, e.Error.Window)
}

func (s *State) learnWindow(model string, window int) {
	if window > 0 && (model == s.Settings.Model || slices.Contains(s.Settings.Fallbacks, model)) {
		s.LearntWindow = window
	}
}

// Window is the model's window as far as it is known, or 0.
func (s *State) Window() int {
	given := s.Settings.ContextWindow
	if given > 0 && s.LearntWindow > 0 {
		return min(given, s.LearntWindow)
	}
	listed, _ := catalog.Limits(s.Settings.Service, s.Settings.Model)
	return cmp.Or(given, s.LearntWindow, listed)
}

// ContextUsage says how full the window is with the main thread, or is nil before the model has answered on it.
func (s *State) ContextUsage() *api.ContextUsage {
	if s.Gauge.Bytes == 0 {
		return nil
	}
	return &api.ContextUsage{Tokens: s.Gauge.Filled(s.Gauge.Fixed + s.Threads[MainThread].Bytes), Window: s.Window()}
}

// ContextUsageAfter is what [State.ContextUsage] will be once a request of this size has its answer.
func (s *State) ContextUsageAfter(sent Gauge, answer *provider.Message) *api.ContextUsage {
	return &api.ContextUsage{Tokens: sent.Filled(sent.Bytes + threadBytes([]*provider.Message{answer})), Window: s.Window()}
}

package host

import (
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const mainThread = "main"

// state is all that the host knows of a run. Only apply changes it, for a live
// event and a stored one alike, so a resumed run knows what the first did.
type state struct {
	seq      int64
	last     *entry
	started  time.Time
	program  string
	prompt   string
	deadline time.Time
	setup    *setup
	settings Settings

	threads     map[string]*thread
	threadBytes int              // of text that the loop has put on them
	open        map[string]*call // by id, until they have a result
	callIDs     map[string]bool  // every id that the run has seen
	granted     map[string]bool  // scopes approved for the run
	notes       sync.Map         // what tools asked to have remembered

	turns, toolCalls int
	usage            provider.Usage
	lastModel        string // to have answered
	answer           string // the last one on main
	failure          *Error // why a loop that returns now has no result
	children         []*child
	delegated        allowance            // what those that have ended used
	childQuestion    *Event               // a child's approval.requested
	childAnswer      *Event               // an approval.decided to pass on
	childCalls       map[string]childCall // by their ids in this run
	gauge            gauge
	learntWindow     int
	logBytes         int

	// These belong to the bridge call in progress, which a crash may have cut short.
	answered []*call
	loopCall *call
	reaped   []*child
	asking   string // the thread of a model call that is under way
}

// A call is a tool call on its way from the request to the result.
type call struct {
	id, name, arguments string
	thread              string // empty for the loop's own
	refusal             *tool.Error
	intent              string
	approval            *approval
	requested, started  bool
	startedAt           time.Time
	result              *tool.Result
}

func newState() *state {
	return &state{
		threads: map[string]*thread{}, open: map[string]*call{}, callIDs: map[string]bool{},
		granted: map[string]bool{}, childCalls: map[string]childCall{},
	}
}

func (s *state) apply(e *entry) {
	s.seq, s.last = e.Seq, e
	switch e.Type {
	case RunStarted:
		s.start(e)
	case RunResumed:
		if e.Settings.Model != s.settings.Model || e.Settings.ContextWindow != s.settings.ContextWindow {
			s.learntWindow = 0
		}
		s.settings, s.deadline, s.childQuestion = *e.Settings, e.Deadline, nil
	case ModelRequested:
		s.asking = e.Thread
	case ModelCompleted:
		s.asking = ""
		s.addAnswer(e)
	case ModelFailed:
		s.asking = ""
		s.noteFailure(e)
	case ToolRequested, ToolStarted, ToolOutput, ToolCompleted, ToolFailed:
		s.advanceCall(e)
	case ApprovalRequested, ApprovalDecided:
		s.advanceApproval(e)
	case AgentSpawned:
		s.children = append(s.children, &child{name: e.Agent, prompt: e.Prompt, spec: e.Spawn})
	case AgentCompleted:
		c := s.child(e.Agent)
		c.outcome, s.reaped = &e.Event, append(s.reaped, c)
		s.delegated.Turns, s.delegated.ToolCalls = s.delegated.Turns+e.Turns, s.delegated.ToolCalls+e.ToolCalls
		s.usage.Add(*e.Usage)
	case ThreadCreated, ThreadAppended, ThreadSpliced:
		s.splice(e)
	case GuestLog:
		s.logBytes += e.LogBytes
	}
}

// stepped notes that the bridge call in progress has been answered.
func (s *state) stepped() { s.answered, s.loopCall, s.reaped = nil, nil, nil }

func (s *state) start(e *entry) {
	s.prompt, s.deadline, s.setup, s.settings = e.Prompt, e.Deadline, e.Setup, *e.Settings
	s.started, s.program, s.gauge, s.learntWindow = e.Time, e.Program, e.Setup.Gauge, e.Setup.Window
	for key, value := range e.Setup.Notes {
		s.notes.Store(key, value)
	}
	main := &thread{name: mainThread}
	if main.add(e.Setup.History...); e.Prompt != "" {
		main.add(provider.NewText(provider.User, e.Prompt))
	}
	s.threads[mainThread] = main
	for _, message := range main.messages {
		for _, part := range message.ToolCalls() {
			s.callIDs[part.CallID] = true
		}
	}
}

func (s *state) addAnswer(e *entry) {
	s.turns++
	s.usage.Add(*e.Usage)
	s.lastModel = e.Model
	if e.Thread == mainThread {
		s.answer, s.failure, s.gauge = e.Message.Text(), unfinished(e.StopReason), *e.Gauge
	}
	s.learnWindow(e.Model, e.Window)
	t := s.threads[e.Thread]
	t.add(e.Message)
	for _, part := range e.Message.ToolCalls() {
		c := &call{id: part.CallID, name: part.Name, arguments: part.Arguments, thread: t.name, refusal: e.Refusals[part.CallID]}
		s.open[c.id], s.callIDs[c.id] = c, true
		t.open = append(t.open, c)
	}
}

// unfinished says why an answer that stopped for this reason cannot be a run's result, if it cannot.
func unfinished(reason provider.StopReason) *Error {
	switch reason {
	case provider.StopLength:
		return errorf(CodeIncomplete, "the model's last answer was cut off by the output cap")
	case provider.StopTextCall:
		return errorf(CodeIncomplete, "the model wrote its last tool call as text, so it did not run")
	case provider.StopRefusal:
		return errorf(string(provider.Refusal), "the model refused to answer")
	}
	return nil
}

func (s *state) noteFailure(e *entry) {
	if e.Thread == mainThread {
		s.failure = e.Error
	}
	if e.Usage != nil {
		s.usage.Add(*e.Usage)
	}
	s.learnWindow(e.Model, e.Error.Window)
}

func (s *state) learnWindow(model string, window int) {
	if window > 0 && (model == s.settings.Model || slices.Contains(s.settings.Fallbacks, model)) {
		s.learntWindow = window
	}
}

func (s *state) advanceCall(e *entry) {
	if e.Type == ToolRequested && e.Thread == "" {
		s.loopCall = &call{id: e.CallID, name: e.Name, arguments: e.Arguments}
		s.open[e.CallID], s.callIDs[e.CallID] = s.loopCall, true
		if s.failure != nil && s.failure.Code == CodeIncomplete {
			s.failure = nil // the loop goes by what it finds for itself, such as a test's result
		}
	}
	c := s.open[e.CallID]
	if e.Result != nil {
		c.result = e.Result
	}
	for key, value := range e.Remember {
		s.notes.Store(key, value)
	}
	switch e.Type {
	case ToolRequested:
		c.requested = true
	case ToolStarted:
		c.started, c.startedAt, c.intent = true, e.Time, e.Intent
	case ToolOutput:
		s.noteActivity(c, e.Time)
	case ToolCompleted, ToolFailed:
		s.closeCall(c)
	}
}

func (s *state) closeCall(c *call) {
	delete(s.open, c.id)
	s.answered = append(s.answered, c)
	if c.result.OK || c.result.Error.Code != tool.NotExecuted {
		s.toolCalls++
	}
	if t := s.threads[c.thread]; t != nil {
		t.open = slices.DeleteFunc(t.open, func(other *call) bool { return other == c })
		t.add(&provider.Message{Role: provider.Tool, Parts: []provider.Part{{
			Kind: provider.ToolResult, CallID: c.id, Name: c.name, Text: c.result.Content, IsError: !c.result.OK,
		}}})
	}
}

func (s *state) splice(e *entry) {
	if e.Type == ThreadCreated {
		s.threads[e.Thread] = &thread{name: e.Thread}
	}
	t := s.threads[e.Thread]
	added := e.Splice.resolve(s.threads[e.Splice.source(e.Thread)])
	if e.Type == ThreadSpliced {
		t.messages = slices.Concat(t.messages[:e.Splice.Start], added, t.messages[e.Splice.End:])
		t.bytes = threadBytes(t.messages)
	} else {
		t.add(added...)
	}
	s.threadBytes += e.Splice.textBytes()
}

func (s *state) recall(key string) string {
	value, _ := s.notes.Load(key)
	text, _ := value.(string)
	return text
}

func (s *state) spec(name string) (tool.Spec, bool) {
	if i := slices.IndexFunc(s.setup.Tools, func(spec tool.Spec) bool { return spec.Name == name }); i >= 0 {
		return s.setup.Tools[i], true
	}
	return tool.Spec{}, false
}

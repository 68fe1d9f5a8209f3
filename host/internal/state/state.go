// Package state is the fold: what a run's entries add up to. It does no I/O.
package state

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// State is all that the host knows of a run. Only [State.Apply] changes it, for a
// live event and a stored one alike, so a resumed run knows what the first did.
type State struct {
	Seq      int64
	Last     *Entry
	Started  time.Time
	Program  string
	Prompt   string
	Deadline time.Time
	Setup    *Setup
	Settings api.Settings

	MarkerKey     []byte // see [Private] for both
	PromptSecrets map[string][]byte

	overview   api.Overview
	settingsAt int64
	lastAnswer *Entry

	GrantedHosts []string // by the user, in this run
	MessageKeys  []string // see [Private]

	Threads     map[string]*Thread
	ThreadBytes int              // of text that the loop has put on them
	Open        map[string]*Call // by id, until they have a result
	CallIDs     map[string]bool  // every id that the run has seen
	Granted     map[string]bool  // scopes approved for the run
	notes       sync.Map         // what tools asked to have remembered

	Turns, ToolCalls int
	Usage            provider.Usage
	LastModel        string // to have answered
	Answer           string // the last one on main, or else the last that was asked for as the result
	mainAnswered     bool
	Failure          *api.Error // why a loop that returns now has no result
	Gauge            Gauge
	LearntWindow     int
	Wakes            int // messages taken, and waits that lasted a second or more
	LogBytes         int
	FailedFinishes   int // by a hook

	Children      []*Child
	Delegated     Allowance            // what those that have ended used
	ChildAnswer   *api.Event           // an approval.decided to pass on
	ChildCalls    map[string]ChildCall // by their ids in this run
	childQuestion *api.Event           // a child's approval.requested

	// These belong to the bridge call in progress, which a crash may have cut short.
	Answered  []*Call
	LoopCall  *Call
	Collected []*Child
	Asking    []string          // the threads of the model calls that are under way
	Settled   map[string]*Entry // by thread: the answers, and the failures that go to the loop

	Waiting      *Wait
	LoopApproval *Approval

	finishHooks []*HookRun
}

// New returns the state before any event.
func New() *State {
	return &State{
		Threads: map[string]*Thread{}, Settled: map[string]*Entry{}, Open: map[string]*Call{}, CallIDs: map[string]bool{},
		Granted: map[string]bool{}, ChildCalls: map[string]ChildCall{}, PromptSecrets: map[string][]byte{},
	}
}

// Fold returns the state after a run's stored entries.
func Fold(entries []*Entry) (_ *State, err error) {
	s := New()
	defer func() {
		// Entries are checked when they are made, so Apply trusts them.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: event %d makes no sense: %v", journal.ErrDamaged, s.Seq, cause)
		}
	}()
	if len(entries) == 0 || entries[0].Type != api.RunStarted || len(entries[0].Setup.Seed) != 32 {
		return nil, fmt.Errorf("%w: it does not begin with run.started", journal.ErrDamaged)
	}
	for _, e := range entries {
		if e.Seq != s.Seq+1 {
			return nil, fmt.Errorf("%w: event %d is missing", journal.ErrDamaged, s.Seq+1)
		}
		// A step rides on the event just before it, or else on the next.
		if len(e.Steps) > 0 && e.Steps[0].After < e.Seq {
			s.Stepped()
		}
		s.Apply(e)
		if len(e.Steps) > 0 && e.Steps[len(e.Steps)-1].After == e.Seq {
			s.Stepped()
		}
	}
	return s, nil
}

// Apply takes in the next entry.
func (s *State) Apply(e *Entry) {
	s.Seq, s.Last = e.Seq, e
	Outline(&s.overview, &e.Event)
	if e.Settings != nil {
		s.settingsAt = e.Seq
	}
	if e.MarkerKey != nil {
		s.MarkerKey = e.MarkerKey
	}
	maps.Copy(s.PromptSecrets, e.PromptSecrets)
	s.MessageKeys = append(s.MessageKeys, e.MessageKeys...)
	for _, scope := range e.Approved {
		s.Granted[scope] = true
	}
	if e.Hosts != nil {
		s.GrantedHosts = append(s.GrantedHosts, e.Hosts.Granted...)
	}
	s.noteServed(e)
	switch e.Type {
	case api.RunStarted:
		s.start(e)
	case api.RunResumed:
		if e.Settings.Model != s.Settings.Model || e.Settings.ContextWindow != s.Settings.ContextWindow {
			s.LearntWindow = 0
		}
		s.Settings, s.Deadline, s.childQuestion = *e.Settings, e.Deadline, nil
		s.endActivity()
	case api.RunMoved:
		s.Program, s.LogBytes = e.Program, e.LogBytes
	case api.ModelRequested:
		s.Asking = append(s.Asking, e.Thread)
	case api.ModelCompleted:
		s.addAnswer(e)
		s.lastAnswer = e
	case api.ModelFailed:
		s.noteFailure(e)
	case api.ToolRequested, api.ToolStarted, api.ToolOutput, api.ToolCompleted, api.ToolFailed:
		s.advanceCall(e)
	case api.ApprovalRequested, api.ApprovalDecided:
		s.advanceApproval(e)
	case api.HookStarted, api.HookCompleted:
		s.advanceHook(e)
	case api.WaitStarted, api.WaitEnded, api.SignalReceived, api.InputReceived:
		s.advanceWait(e)
	case api.AgentSpawned:
		s.Children = append(s.Children, &Child{Name: e.Agent, Prompt: e.Prompt, Spec: e.Spawn})
	case api.AgentCompleted:
		s.collect(e)
	case api.ThreadCreated, api.ThreadAppended, api.ThreadSpliced:
		s.splice(e)
	case api.GuestLog:
		s.LogBytes += e.LogBytes
	}
}

// ApplyNew is [State.Apply] for an entry that is yet to be stored. It notes there what readers ask most.
func (s *State) ApplyNew(e *Entry) {
	mayAsk := e.Type == api.ApprovalRequested || s.Last == nil || s.Last.SettingsAt == 0 || s.Last.QuestionAt != 0
	s.Apply(e)
	if last := s.lastAnswer; e.Type == api.RunCompleted && len(e.Text) >= minRepeat && last != nil && last.Message.Text() == e.Text {
		e.TextAt = last.Seq
	}
	if e.SettingsAt = s.settingsAt; !mayAsk || e.Type.Terminal() {
		return
	}
	if question := s.Question(); question != nil {
		e.QuestionAt = question.Seq
	}
}

// Stepped notes that the bridge call in progress has been answered.
func (s *State) Stepped() {
	s.Answered, s.LoopCall, s.Collected, s.finishHooks = nil, nil, nil, nil
	clear(s.Settled)
	s.Waiting, s.LoopApproval = nil, nil
}

func (s *State) start(e *Entry) {
	s.Prompt, s.Deadline, s.Setup, s.Settings = e.Prompt, e.Deadline, e.Setup, *e.Settings
	s.Started, s.Program, s.Gauge, s.LearntWindow = e.Time, e.Program, e.Setup.Gauge, e.Setup.Window
	s.remember(e.Setup.Notes)
	s.endActivity()
	main := &Thread{Name: MainThread}
	if main.add(e.Setup.History...); e.Prompt != "" {
		prompt := provider.NewText(provider.User, e.Prompt)
		prompt.Parts = append(prompt.Parts, e.Attachments...)
		main.add(prompt)
	}
	s.Threads[MainThread] = main
	for _, message := range main.Messages {
		for _, part := range message.ToolCalls() {
			s.CallIDs[part.CallID] = true
		}
	}
}

func (s *State) remember(notes map[string]string) {
	for key, value := range notes {
		s.notes.Store(key, value)
	}
}

// Recall returns what a tool asked to have remembered. Unlike the rest, it is safe for concurrent use.
func (s *State) Recall(key string) string {
	value, _ := s.notes.Load(key)
	text, _ := value.(string)
	return text
}

// Notes returns all that [State.Recall] knows.
func (s *State) Notes() map[string]string {
	notes := map[string]string{}
	for key, value := range s.notes.Range {
		notes[key.(string)] = value.(string)
	}
	return notes
}

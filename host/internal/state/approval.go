package state

import (
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/redact"
)

// An Approval is a question about a call, and its answer if it has one.
type Approval struct {
	Request  api.Event
	Scope    string
	Decision api.Decision
	Reason   string
}

// A ChildCall is a call that a child has asked about, by the child's id for it.
type ChildCall struct{ Child, ID string }

// IDFor names a child's call within this run. Ids repeat from run to run, and
// an answer that is sent twice must not fit a question that nobody has seen.
func (s *State) IDFor(asked ChildCall) string {
	for id, known := range s.ChildCalls {
		if known == asked {
			return id
		}
	}
	if s.CallIDs[asked.ID] {
		return s.FreshCallID(nil)
	}
	return asked.ID
}

func (s *State) advanceApproval(e *Entry) {
	switch {
	case e.Child != "" && e.Type == api.ApprovalRequested:
		s.childQuestion = &e.Event
		s.ChildCalls[e.CallID], s.CallIDs[e.CallID] = ChildCall{e.Child, e.TheirID}, true
	case e.Child != "":
		s.childQuestion, s.ChildAnswer = nil, &e.Event
	case e.Name == api.LoopApproval && s.Open[e.CallID] == nil && e.Type == api.ApprovalRequested:
		s.LoopApproval, s.CallIDs[e.CallID] = &Approval{Request: e.Event, Scope: e.Scope}, true
	case e.Type == api.ApprovalRequested:
		s.Open[e.CallID].Approval = &Approval{Request: e.Event, Scope: e.Scope}
	default:
		asked := s.LoopApproval
		if c := s.Open[e.CallID]; c != nil {
			asked = c.Approval
		}
		if asked.Decision, asked.Reason = e.Decision, e.Reason; e.Decision == api.ApproveForRun {
			s.Granted[asked.Scope] = true
		}
	}
}

// Question returns the newest approval.requested that has no answer, or nil.
func (s *State) Question() *api.Event {
	newest := s.childQuestion
	approvals := []*Approval{s.LoopApproval}
	for _, c := range s.Open {
		approvals = append(approvals, c.Approval)
	}
	for _, a := range approvals {
		if a != nil && a.Decision == "" && (newest == nil || a.Request.Seq > newest.Seq) {
			newest = &a.Request
		}
	}
	return newest
}

// Decided is the event that answers a question.
func Decided(question *api.Event, decision api.Decision, redactor *redact.Redactor) api.Event {
	decision, reason := decision.Split()
	return api.Event{
		Type: api.ApprovalDecided, Thread: question.Thread, CallID: question.CallID, Name: question.Name,
		Agent: question.Agent, Child: question.Child, Decision: decision, Reason: redactor.String(ValidText(reason)),
	}
}

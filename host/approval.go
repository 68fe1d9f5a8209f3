package host

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/tool"
)

// A Decision answers an approval.
type Decision string

// The decisions. Anything else is no answer at all.
const (
	ApproveOnce Decision = "once"
	// ApproveForRun also covers the run's later calls of the same kind: edits to
	// the same file, the very same command, or any use of a tool that has neither.
	ApproveForRun Decision = "run"
	Refuse        Decision = "no"
)

func (d Decision) valid() bool {
	return slices.Contains([]Decision{ApproveOnce, ApproveForRun, Refuse}, d)
}

// An Approver decides on a call that the policy asks about. It gets the
// approval.requested event, which is already in the journal. If it returns an
// error, the run is suspended until someone decides.
type Approver func(ctx context.Context, request Event) (Decision, error)

// An approval is a question about a call, and its answer if it has one.
type approval struct {
	request  Event
	scope    string
	decision Decision
}

// authorize returns nil if the action may run, the model's refusal as a
// [*tool.Error], or else why the run must stop.
func (r *Run) authorize(ctx context.Context, c *call, action *tool.Action) error {
	spec, _ := r.tools.registry.Spec(c.name)
	verdict, refusal := r.tools.policy().Judge(r.tools.root.Dir(), spec, action)
	if verdict == tool.Deny {
		return refusal
	}
	if c.approval != nil && c.approval.decision == Refuse {
		return userRefusal()
	}
	scope := scopeOf(spec, action)
	if verdict == tool.Allow || r.state.granted[scope] && c.approval == nil {
		return nil
	}

	// A yes holds only for what was shown, and the workspace may have changed since.
	request := r.describeAction(c, ApprovalRequested, action)
	request.Arguments, request.Input = r.argumentsMeant(ctx, c.name, c.arguments), validText(action.Input)
	if a := c.approval; a == nil || a.request.Summary != request.Summary || a.request.Diff != request.Diff || a.scope != scope {
		r.emitWith(request, private{Scope: scope})
	}
	if c.approval.decision == "" {
		decision, err := r.ask(ctx, c.approval.request)
		if err != nil {
			return err
		}
		r.decide(&c.approval.request, decision)
	}
	if c.approval.decision == Refuse {
		return userRefusal()
	}
	return nil
}

func userRefusal() error {
	return tool.Errorf(tool.PermissionDenied, "the user said no to this call; do not try to reach the same end another way")
}

func (r *Run) ask(ctx context.Context, request Event) (Decision, error) {
	oneLine := strings.ReplaceAll(request.Summary, "\n", `\n`) // so that a command's lines cannot pass for ours
	waiting := errorf(CodeApproval, "%s waits for approval: %.200s", request.Name, oneLine)
	approver := r.approver
	if approver == nil {
		return "", suspend(waiting)
	}
	if err := r.writer.commit(); err != nil {
		return "", err
	}
	decision, err := contain(ctx, func() (Decision, error) { return approver(ctx, request) })
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		waiting.Message += fmt.Sprintf(" (%v)", err)
		return "", suspend(waiting)
	case !decision.valid():
		return "", suspend(waiting)
	}
	return decision, nil
}

func (r *Run) decide(question *Event, decision Decision) {
	r.emit(Event{
		Type: ApprovalDecided, Thread: question.Thread, CallID: question.CallID, Name: question.Name,
		Agent: question.Agent, Child: question.Child, Decision: decision,
	})
}

// scopeOf names the calls that an [ApproveForRun] of this one covers.
func scopeOf(spec tool.Spec, action *tool.Action) string {
	switch {
	case action.Command != "":
		return spec.Name + " line " + hex.EncodeToString(digestOf([]byte(action.Summary+"\x00"+action.Command+"\x00"+action.Input)))
	case action.Argv != nil || spec.Name == "process":
		return spec.Name + " " + hex.EncodeToString(digestOf([]byte(action.Summary+"\x00"+action.Input)))
	case spec.Name == "write_file" || spec.Name == "patch":
		return "edit " + validText(action.Path)
	default:
		return spec.Name + " " + validText(action.Path)
	}
}

// A childCall is a call that a child has asked about, by the child's id for it.
type childCall struct{ child, id string }

// idFor names a child's call within this run. Ids repeat from run to run, and
// an answer that is sent twice must not fit a question that nobody has seen.
func (s *state) idFor(asked childCall) string {
	for id, known := range s.childCalls {
		if known == asked {
			return id
		}
	}
	if s.callIDs[asked.id] {
		return s.freshCallID(nil)
	}
	return asked.id
}

func (s *state) advanceApproval(e *entry) {
	switch {
	case e.Child != "" && e.Type == ApprovalRequested:
		s.childQuestion = &e.Event
		s.childCalls[e.CallID], s.callIDs[e.CallID] = childCall{e.Child, e.TheirID}, true
	case e.Child != "":
		s.childQuestion, s.childAnswer = nil, &e.Event
	case e.Type == ApprovalRequested:
		s.open[e.CallID].approval = &approval{request: e.Event, scope: e.Scope}
	default:
		asked := s.open[e.CallID].approval
		if asked.decision = e.Decision; e.Decision == ApproveForRun {
			s.granted[asked.scope] = true
		}
	}
}

// Question returns the approval.requested event that a stored run waits on, be it
// its own or a child's, or nil. A decision given to [Host.Resume] answers that one.
func (h *Host) Question(ctx context.Context, id string) (*Event, error) {
	s, _, err := h.load(ctx, id)
	if err != nil || s.last.Type.Terminal() {
		return nil, err
	}
	return s.question(), nil
}

// question returns the newest approval.requested that has no answer, or nil.
func (s *state) question() *Event {
	newest := s.childQuestion
	for _, c := range s.open {
		if a := c.approval; a != nil && a.decision == "" && (newest == nil || a.request.Seq > newest.Seq) {
			newest = &a.request
		}
	}
	return newest
}

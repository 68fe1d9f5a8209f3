package toolcall

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
)

// Ask is approval.ask. No policy answers it: only a person does, now or for the whole run.
func (r *Runner) Ask(ctx context.Context, request *wire.ApprovalRequest) (reply wire.Decision, err error) {
	const maxTitle, maxPayload = 1000, 256 << 10
	if strings.TrimSpace(request.Title) == "" || len(request.Title) > maxTitle {
		return reply, fault.New(wire.BadRequest, "an approval needs a title of up to %d bytes", maxTitle)
	}
	if len(request.Payload) > maxPayload {
		return reply, fault.New(wire.TooLarge, "an approval's payload may be %d bytes at most, since a person is to read all of it", maxPayload)
	}
	s := r.Log.State
	scope := fmt.Sprintf("%s %x", api.LoopApproval, state.Digest(fmt.Appendf(nil, "%q %s", request.Title, request.Payload)))
	// An answer holds only for what was shown, and the run may have moved to another program since.
	if s.LoopApproval == nil || s.LoopApproval.Scope != scope {
		if s.Granted[scope] {
			return wire.Decision{Approved: true}, nil
		}
		question := api.Event{Type: api.ApprovalRequested, CallID: s.FreshCallID(nil), Name: api.LoopApproval, Summary: r.Redactor.String(request.Title)}
		if payload := state.OrNil(request.Payload); payload != nil {
			question.Value = inbox.RedactJSON(payload, r.Redactor.String)
			question.Input = readable(question.Value)
		}
		r.Log.EmitWith(question, state.Private{Scope: scope})
	}
	asked := s.LoopApproval
	if asked.Decision == "" {
		decision, err := r.ask(ctx, asked.Request)
		if err != nil {
			return reply, err
		}
		r.Log.Emit(state.Decided(&asked.Request, decision, r.Redactor))
	}
	return wire.Decision{Approved: asked.Decision != api.Refuse, Reason: asked.Reason}, nil
}

// readable is a string's own text, and any other JSON indented, unless its depth would make that huge.
func readable(payload json.RawMessage) string {
	var text string
	if json.Unmarshal(payload, &text) == nil {
		return text
	}
	var indented bytes.Buffer
	if json.Indent(&indented, payload, "", "  ") != nil || indented.Len() > 8*len(payload)+1024 {
		return string(payload)
	}
	return indented.String()
}

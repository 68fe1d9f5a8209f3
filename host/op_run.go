package host

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"strings"

	"github.com/rssrun/rssrun/host/internal/rules"
)

func (r *Run) describeJob(context.Context, *header) (reply, error) {
	s := r.state
	limits := s.settings.Limits
	return reply{
		"prompt":        s.prompt,
		"input":         s.setup.Input,
		"instructions":  s.setup.Instructions,
		"output_schema": s.setup.OutputSchema,
		"skills":        append([]rules.Skill{}, s.setup.Skills...),
		"can_spawn":     s.depth() < maxAgentDepth,
		"workspace":     s.settings.Workspace,
		"platform":      runtime.GOOS,
		"environment":   s.setup.Environment,
		"model":         s.settings.Model,
		"tools":         s.setup.Tools,
		"limits": reply{
			"max_turns":             max(limits.MaxTurns, 0),
			"max_tool_calls":        max(limits.MaxToolCalls, 0),
			"max_tool_output_bytes": limits.MaxToolOutputBytes,
			"context_window":        s.window(),
			"max_tokens":            limits.MaxTokens,
		},
	}, nil
}

type finishRequest struct {
	header
	Text  *string         `json:"text"`
	Value json.RawMessage `json:"value"`
	Error *guestError     `json:"error"`
}

// A guestError is an error object, as in a reply, or just its message.
type guestError Error

func (e *guestError) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &e.Message)
	}
	return json.Unmarshal(text, (*Error)(e))
}

func (r *Run) finish(_ context.Context, request *finishRequest) (reply, error) {
	last := Event{Type: RunCompleted, Text: r.state.answer, Value: given(request.Value)}
	if request.Text != nil {
		last.Text = *request.Text
	}
	if failure := request.Error; failure != nil {
		last.Type = RunFailed
		last.Error = errorf(cmp.Or(failure.Code, CodeGuestError), "%.4000s", cmp.Or(failure.Message, "the loop gave up"))
		// Exit statuses follow the code, so a loop cannot pass its failure off as the host's doing.
		if code := last.Error.Code; last.Error.IsLimit() || code == CodeCancelled || code == CodeDeadline || len(code) > 64 {
			last.Error.Code = CodeGuestError
		}
	}
	return nil, &ending{last}
}

type emitRequest struct {
	header
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

func (r *Run) emitForGuest(_ context.Context, request *emitRequest) (reply, error) {
	const maxName, maxValue = 128, 1 << 20
	if strings.TrimSpace(request.Name) == "" || len(request.Name) > maxName {
		return nil, errorf(codeBadRequest, "an event needs a name of up to %d bytes", maxName)
	}
	if len(request.Value) > maxValue {
		return nil, errorf(codeTooLarge, "an event's value may be %d bytes at most: use artifact.put", maxValue)
	}
	r.emit(Event{Type: GuestEvent, Name: request.Name, Value: given(request.Value)})
	return reply{}, nil
}

package host

import (
	"context"
	"encoding/json"

	"github.com/rssrun/rssrun/internal/schema"
)

type validateRequest struct {
	header
	Schema  json.RawMessage `json:"schema"`
	Value   json.RawMessage `json:"value"`
	Text    *string         `json:"text"`
	Extract bool            `json:"extract"`
}

func (r *Run) validate(ctx context.Context, request *validateRequest) (reply, error) {
	compiled, err := r.compileSchema(request.Schema)
	if err != nil {
		return nil, err
	}
	text := request.Value
	if request.Text != nil {
		text = []byte(*request.Text)
	}
	answer := reply{"valid": true}
	if request.Extract {
		answer["value"], err = compiled.Extract(ctx, string(text))
	} else {
		err = compiled.Check(ctx, text)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		answer = reply{"valid": false, "problem": err.Error()}
	}
	return answer, nil
}

// compileSchema keeps recent schemas, as a loop sends the same few each turn.
func (r *Run) compileSchema(text json.RawMessage) (*schema.Schema, error) {
	const kept = 64
	if compiled := r.schemas[string(text)]; compiled != nil {
		return compiled, nil
	}
	compiled, err := schema.Compile(text)
	if err != nil {
		return nil, errorf(codeBadRequest, "%v", err)
	}
	if r.schemas == nil || len(r.schemas) == kept {
		r.schemas = map[string]*schema.Schema{}
	}
	r.schemas[string(text)] = compiled
	return compiled, nil
}

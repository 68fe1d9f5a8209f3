package host

import (
	"bytes"
	"context"
	"encoding/json"
)

// An operation answers one kind of request. An [*Error] goes back to the guest,
// and any other error stops it.
type operation struct {
	perform func(r *Run, ctx context.Context, request []byte) (reply, error)
	// view is set instead when the reply follows from the state alone, so that
	// the journal need not hold it.
	view func(s *state, request []byte) (reply, error)
}

type reply map[string]any

func operationNamed(name string) (operation, bool) {
	switch name {
	case "run.context":
		return performs((*Run).describeJob), true
	case "run.finish":
		return performs((*Run).finish), true
	case "provider.call":
		return operation{perform: (*Run).callModel}, true
	case "tool.dispatch":
		return performs((*Run).dispatch), true
	case "tool.answer":
		return performs((*Run).answerCall), true
	case "tool.call":
		return performs((*Run).callTool), true
	case "thread.new":
		return performs((*Run).newThread), true
	case "thread.append":
		return performs((*Run).appendToThread), true
	case "thread.splice":
		return performs((*Run).spliceThread), true
	case "thread.read":
		return views((*state).readThread), true
	case "thread.measure":
		return performs((*Run).measureThread), true
	case "schema.validate":
		return performs((*Run).validate), true
	case "artifact.put":
		return performs((*Run).putArtifact), true
	case "artifact.read":
		return performs((*Run).readArtifact), true
	case "instructions.find":
		return performs((*Run).findInstructions), true
	case "agent.spawn":
		return performs((*Run).spawn), true
	case "agent.wait":
		return performs((*Run).waitForAgents), true
	case "input.next":
		return performs((*Run).nextInput), true
	case "event.emit":
		return performs((*Run).emitForGuest), true
	}
	return operation{}, false
}

// header is what every request may hold.
type header struct {
	Op     string `json:"op"`
	Thread string `json:"thread"`
}

func performs[T any](perform func(*Run, context.Context, *T) (reply, error)) operation {
	return operation{perform: func(r *Run, ctx context.Context, request []byte) (reply, error) {
		decoded, err := decodeRequest[T](request)
		if err != nil {
			return nil, err
		}
		return perform(r, ctx, decoded)
	}}
}

func views[T any](view func(*state, *T) (reply, error)) operation {
	return operation{view: func(s *state, request []byte) (reply, error) {
		decoded, err := decodeRequest[T](request)
		if err != nil {
			return nil, err
		}
		return view(s, decoded)
	}}
}

// decodeRequest refuses unknown fields, so that a misspelt option is not silently ignored.
func decodeRequest[T any](request []byte) (*T, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(request, []byte("\uFFFD"))))
	decoder.DisallowUnknownFields()
	decoded := new(T)
	if err := decoder.Decode(decoded); err != nil {
		return nil, errorf(codeBadRequest, "%.300s", err.Error())
	}
	return decoded, nil
}

// given treats JSON null as absent.
func given(value json.RawMessage) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}

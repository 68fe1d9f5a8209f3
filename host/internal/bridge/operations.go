package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/threads"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/schema"
)

// operations is the guest interface. An [*api.Error] from one goes back to the
// guest as a refusal, and any other error stops it.
func (b *Bridge) operations() map[string]operation {
	return table(
		performs(wire.RunContext, b.describeRun),
		performs(wire.RunFinish, b.finish),
		performs(wire.EventEmit, b.emit),
		performs(wire.InstructionsFind, b.findInstructions),
		performs(wire.ArtifactPut, b.putArtifact),
		performs(wire.ArtifactRead, b.readArtifact),
		performs(wire.ProviderCall, b.Model.Call),
		performs(wire.ProviderBatch, b.Model.Batch),
		performs(wire.ToolDispatch, b.Tools.Dispatch),
		performs(wire.ToolAnswer, b.Tools.Answer),
		performs(wire.ToolCall, b.Tools.Call),
		performs(wire.HTTPFetch, b.Tools.Fetch),
		performs(wire.FileRead, b.Tools.ReadFile),
		performs(wire.FileList, b.Tools.ListFiles),
		performs(wire.ThreadNew, b.Threads.New),
		performs(wire.ThreadAppend, b.Threads.Append),
		performs(wire.ThreadSplice, b.splice),
		performs(wire.ThreadMeasure, b.Threads.Measure),
		views(wire.ThreadRead, threads.Read),
		performs(wire.SchemaValidate, b.Schemas.Validate),
		performs(wire.AgentSpawn, b.Children.Spawn),
		performs(wire.AgentWait, b.Children.Wait),
		performs(wire.AgentApply, b.Tools.Apply),
		performs(wire.InputNext, b.Waits.Input),
		performs(wire.TimerSleep, b.Waits.Sleep),
		performs(wire.SignalWait, b.Waits.Signal),
		performs(wire.ApprovalAsk, b.Tools.Ask),
	)
}

// An operation answers one kind of request.
type operation struct {
	name    string
	prepare func(request []byte) (prepared, error)
	// view is set instead when the reply follows from the state alone, so that
	// the journal need not hold it.
	view func(s *state.State, request []byte) (any, error)
}

// A prepared request has been decoded, and can be performed any number of times.
type prepared func(context.Context) (any, error)

func table(operations ...operation) map[string]operation {
	byName := make(map[string]operation, len(operations))
	for _, op := range operations {
		byName[op.name] = op
	}
	return byName
}

func performs[Request, Reply any](op wire.Op[Request, Reply], perform func(context.Context, *Request) (Reply, error)) operation {
	return operation{name: op.Name, prepare: func(request []byte) (prepared, error) {
		decoded, err := decodeRequest[Request](request)
		return func(ctx context.Context) (any, error) { return perform(ctx, decoded) }, err
	}}
}

func views[Request, Reply any](op wire.Op[Request, Reply], view func(*state.State, *Request) (Reply, error)) operation {
	return operation{name: op.Name, view: func(s *state.State, request []byte) (any, error) {
		decoded, err := decodeRequest[Request](request)
		if err != nil {
			return nil, err
		}
		return view(s, decoded)
	}}
}

func (b *Bridge) route(request []byte) (operation, error) {
	const maxValues = 200_000
	if err := schema.CheckShape(request, maxValues); err != nil {
		return operation{}, fault.New(wire.TooLarge, "the request %v", err)
	}
	var head wire.Header
	if err := json.Unmarshal(request, &head); err != nil {
		return operation{}, fault.New(wire.BadRequest, `a request is a JSON object with an "op": %v`, err)
	}
	if b.table == nil {
		b.table = b.operations()
	}
	op, ok := b.table[head.Op]
	if !ok {
		return op, fault.New(wire.UnknownOp, "there is no operation called %.80q", head.Op)
	}
	return op, nil
}

// decodeRequest refuses unknown fields, so that a misspelt option is not silently ignored.
func decodeRequest[T any](request []byte) (*T, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(request, []byte("\uFFFD"))))
	decoder.DisallowUnknownFields()
	decoded := new(T)
	if err := decoder.Decode(decoded); err != nil {
		return nil, fault.New(wire.BadRequest, "%.300s", err.Error())
	}
	return decoded, nil
}

// stepFor returns the step that holds a reply.
func stepFor(reply any, err error) (state.Step, error) {
	if run, ok := reply.(wire.Context); ok && err == nil && len(run.Prompt) >= plainjson.LongText {
		run.Prompt = ""
		body, err := encodeReply(run, nil)
		return state.RepeatingPrompt(body), err
	}
	body, err := encodeReply(reply, err)
	return state.Step{Reply: body}, err
}

// encodeReply puts "ok" last, where stored runs have it in the replies of views.
func encodeReply(reply any, err error) ([]byte, error) {
	ending := `"ok":true}`
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		reply, ending = map[string]wire.Error{"error": wire.Error(*refusal)}, `"ok":false}`
	} else if err != nil {
		return nil, err
	}
	body, err := plainjson.Marshal(reply)
	if err != nil {
		return nil, err
	}
	if body = body[:len(body)-1]; len(body) > 1 {
		body = append(body, ',')
	}
	return append(body, ending...), nil
}

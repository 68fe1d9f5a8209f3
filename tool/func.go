package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rssrun/rssrun/internal/plainjson"
)

// Func makes a tool of a Go function. The schema is derived from In, a struct:
// a field is required unless its json tag says omitempty, and a jsonschema tag
// describes it. A string result goes to the model as it is, and any other as
// JSON. The tool counts as having effects until its ReadOnly is set, and rules
// by path or argv bind it once its PathArgument or ArgvArgument is set. An error
// from run goes to the model as a failed result: see [Failure].
//
// Func panics if In has no schema, as with a channel or a function among its fields.
func Func[In, Out any](name, description string, run func(context.Context, In) (Out, error)) Tool {
	derived, err := jsonschema.For[In](nil)
	if err == nil && derived.Type != "object" {
		err = fmt.Errorf("%T is not a struct or a map", *new(In))
	}
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	schema, _ := json.Marshal(derived)
	return Tool{
		Spec: Spec{Name: name, Description: description, Schema: schema},
		Prepare: func(_ context.Context, call Call) (*Action, error) {
			var in In
			if err := json.Unmarshal(call.Arguments, &in); err != nil {
				return nil, Errorf(InvalidArguments, "%s was not run, because of its arguments: %v", name, err)
			}
			return &Action{Summary: string(call.Arguments), Run: func(ctx context.Context) Result {
				return resultOf(run(context.WithValue(ctx, callKey{}, call.Key), in))
			}}, nil
		},
	}
}

type callKey struct{}

// Key returns the [Call.Key] of the call that a [Func] is serving. It can be used as an idempotency key.
func Key(ctx context.Context) string {
	key, _ := ctx.Value(callKey{}).(string)
	return key
}

func resultOf(out any, err error) Result {
	if err != nil {
		return Failure(err)
	}
	if text, ok := out.(string); ok {
		return Success(text)
	}
	encoded, err := plainjson.Marshal(out)
	if err != nil {
		return Failure(fmt.Errorf("the tool ran, but its result is not JSON: %w", err))
	}
	result := Success(string(encoded))
	_ = json.Unmarshal(encoded, &result.Data) // only an object is data too
	return result
}

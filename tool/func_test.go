package tool

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
)

func TestAFuncIsCheckedAgainstItsDerivedSchema(t *testing.T) {
	type order struct {
		Item  string `json:"item" jsonschema:"what to buy"`
		Count int    `json:"count,omitempty"`
	}
	registry, err := NewRegistry(Func("buy", "", func(ctx context.Context, in order) (map[string]any, error) {
		if in.Count > 9 {
			return nil, Errorf("sold_out", "only 9 left")
		}
		return map[string]any{"item": in.Item, "key": Key(ctx)}, nil
	}))
	if err != nil || !strings.Contains(string(registry.Specs()[0].Schema), "what to buy") {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{"item":"tea"}`:            `{"item":"tea","key":"k"}`,
		`{"item":"<b>"}`:            `{"item":"<b>",`,
		`{"item":"tea","count":10}`: "Error (sold_out): only 9 left",
		`{"count":1}`:               "missing property 'item'",
		`{"item":"tea","ITEM":"x"}`: "'ITEM' not allowed",
	} {
		action, err := registry.Prepare(t.Context(), "buy", Call{Key: "k", Arguments: json.RawMessage(arguments)})
		var result Result
		if err == nil {
			result = action.Run(t.Context())
		} else {
			result = Failure(err)
		}
		if !strings.Contains(result.Content, want) {
			t.Errorf("%s: got %q, want %q", arguments, result.Content, want)
		}
	}
}

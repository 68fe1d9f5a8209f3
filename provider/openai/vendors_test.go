package openai_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
)

func TestEachVendorsStream(t *testing.T) {
	call := mock.CallDelta(0, "a", "f", "{}")
	prompt := mock.Event(`{"id":"","object":"","choices":[],"prompt_filter_results":[{"prompt_index":0,"content_filter_results":{}}]}`)
	verdict := func(finish string) string {
		return mock.Event(`{"object":"","choices":[{"index":0,"finish_reason":` + finish +
			`,"content_filter_results":{"error":{"code":"","message":""}},"content_filter_offsets":{"check_offset":2}}],"usage":null}`)
	}
	for _, test := range []struct{ name, body, want string }{
		{"Azure's annotations", prompt + mock.Text("hi") + verdict("null") + mock.Finish("stop"), "end | hi"},
		{"Azure's late verdict", call + mock.Finish("tool_calls") + verdict(`"content_filter"`), "refusal"},
		{"Azure's verdict on a cut answer", call + mock.Finish("length") + verdict(`"content_filter"`), "refusal"},
		{"Gemini's filter", call + mock.Finish("content_filter: PROHIBITED_CONTENT"), "refusal"},
		{"Gemini's garbled call", mock.Finish("function_call_filter: MALFORMED_FUNCTION_CALL"), "error invalid_answer"},
		{"Groq's garbled call", mock.Event(`{"error":{"message":"Failed to call a function.","type":"invalid_request_error","code":"tool_use_failed","status_code":400}}`), "error invalid_answer"},
		{"OpenRouter's word for a cut call", call + mock.Event(`{"choices":[{"finish_reason":"tool_calls","native_finish_reason":"max_output_tokens"}]}`), "length | a:f {}"},
		{"OpenRouter's word for a garbled call", mock.Event(`{"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`), "error invalid_answer"},
		{"a native reason that OpenRouter knows", call + mock.Event(`{"choices":[{"finish_reason":"stop","native_finish_reason":"new_word"}]}`), "tool_calls | a:f {}"},
		{"an unknown reason after a good one", call + mock.Finish("stop") + mock.Finish("new_word"), "error protocol"},
		{"an unknown reason in plain JSON", `{"choices":[{"message":{"content":"hi"},"finish_reason":"new_word"}]}`, "error protocol"},
	} {
		if got := outline(ask(t, mock.Stream(test.body, mock.Done))); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}

func TestEachVendorsOverflowNamesItsWindow(t *testing.T) {
	for message, window := range map[string]int{
		"You passed 16000 input tokens and requested 1024 output tokens. However, the model's context length is only 16384 tokens": 16384,
		"'max_tokens' or 'max_completion_tokens' is too large: 2000. This model's maximum context length is 4096 tokens":           4096,
		"This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens":                          8192,
		"Input length 131393 exceeds the maximum allowed input length of 131040 tokens.":                                           131040,
		"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)":                                   1048575,
		"Input tokens exceed the configured limit of 272000 tokens. Please reduce the length of the messages.":                     272000,
		"Prompt has 300,000 tokens, but the configured context size is 256,000 tokens":                                             256000,
		"prompt too long; exceeded max context length by 100918 tokens":                                                            0,
		"Please reduce the length of the messages or completion.":                                                                  0,
	} {
		_, err := ask(t, mock.Refuse(400, message))
		if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Kind != provider.ContextOverflow || failure.Window != window {
			t.Errorf("got %#v, want an overflow of %d", err, window)
		}
	}
}

func TestTurnsOfAnotherModelAreRewordedOnRequest(t *testing.T) {
	longID := "chatcmpl-tool-" + strings.Repeat("0", 32)
	for refusal, accepts := range map[string]func(*mock.Request) bool{
		"The `reasoning_content` in the thinking mode must be passed back to the API.": func(r *mock.Request) bool {
			return bytes.Count(r.Body, []byte(`"reasoning_content"`)) == 1
		},
		"Function call is missing a thought_signature in functionCall parts.": func(r *mock.Request) bool {
			return bytes.Count(r.Body, []byte("skip_thought_signature_validator")) == 1
		},
		"Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40": func(r *mock.Request) bool {
			return !bytes.Contains(r.Body, []byte(longID))
		},
	} {
		server := mock.Serve(t, mock.From(func(r *mock.Request) mock.Reply {
			if accepts(r) {
				return mock.Say("ok")
			}
			return mock.Refuse(400, refusal)
		}).Forever())
		model := connect(t, provider.Endpoint{BaseURL: server.URL})
		request := hello(&provider.Message{Role: provider.Assistant, Origin: "elsewhere", Parts: []provider.Part{
			{Kind: provider.ToolCall, CallID: longID + "1", Name: "f"}, {Kind: provider.ToolCall, CallID: longID + "2", Name: "f"},
		}}, result(longID+"1", "one"), result(longID+"2", "two"))
		complete(t, model, request)
		complete(t, model, request)
		if got := len(server.Requests()); got != 3 {
			t.Errorf("%s: %d requests, want one refused and two accepted", refusal, got)
		}
	}
}

func TestACharacterCutInHalfIsWhole(t *testing.T) {
	var events []string
	for _, form := range []string{
		`{"reasoning":"%","reasoning_details":[{"type":"reasoning.text","text":"%"}]}`,
		`{"content":"%"}`,
		`{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"%"}}]}`,
	} {
		for _, piece := range []string{`<\ud83d`, `\ude00`, `\ud83d`, `\ude01>`} {
			events = append(events, mock.Delta(strings.ReplaceAll(form, "%", piece)))
		}
	}
	shown := ""
	model := connect(t, provider.Endpoint{BaseURL: mock.Serve(t, mock.Stream(append(events, mock.Done)...)).URL})
	response, err := model.Complete(t.Context(), hello(), func(delta provider.Delta) { shown += delta.Text })
	if got := outline(response, err); got != "tool_calls | thinks <😀😁> | <😀😁> | a:f <😀😁>" || shown != "<😀😁><😀😁>" {
		t.Fatalf("got %s, streamed as %s", got, shown)
	}
	if details := response.Message.Parts[0].Opaque; !bytes.Contains(details, []byte("<😀😁>")) {
		t.Errorf("the signed reasoning is %s", details)
	}
}

func TestThinkingThatWasCutShortSpoilsNothing(t *testing.T) {
	server := mock.Serve(t,
		mock.Stream(mock.Delta(`{"reasoning":"hm","reasoning_details":[{"type":"reasoning.text","text":"hm"}]}`), mock.Finish("length")),
		mock.Refuse(400, "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens."))
	model := connect(t, provider.Endpoint{BaseURL: server.URL})
	request := hello(complete(t, model, hello()), provider.NewText(provider.User, "go on"))
	if got := outline(model.Complete(t.Context(), request, nil)); got != "length" || bytes.Contains(server.Last().Body, []byte("reasoning_details")) {
		t.Errorf("got %s, having sent %s", got, server.Last().Body)
	}
}

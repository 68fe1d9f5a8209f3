package anthropic_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
)

var (
	search = mock.Block{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": `{"query": "go"}`}
	found  = mock.Block{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []any{mock.Block{"encrypted_content": "abc"}}}

	begin = modeltest.TypedEvent("message_start", mock.Block{"message": mock.Block{"content": []any{}}})
	hi    = modeltest.TypedEvent("content_block_start", mock.Block{"index": 0, "content_block": mock.Text("hi")})
	ended = modeltest.TypedEvent("message_delta", mock.Block{"delta": mock.Block{"stop_reason": "end_turn"}})
)

func serveSearch(t *testing.T, replies ...mock.Reply) (*mock.Server, provider.Endpoint) {
	server := mock.Serve(t, mock.Model{}, replies...)
	tools := []any{map[string]any{"type": "web_search_20250305", "name": "web_search"}}
	return server, provider.Endpoint{BaseURL: server.URL, ExtraBody: map[string]any{"tools": tools}}
}

func TestEveryStopReason(t *testing.T) {
	for reason, want := range map[string]provider.StopReason{
		"end_turn": provider.StopEnd, "stop_sequence": provider.StopEnd, "tool_use": provider.StopEnd,
		"max_tokens": provider.StopLength, "model_context_window_exceeded": provider.StopLength, "refusal": provider.StopRefusal,
		"length": provider.StopLength, "content_filter": provider.StopRefusal, // as a gateway passes them on
	} {
		_, model := serve(t, mock.Model{}, mock.Answer(reason, mock.Text("hi")))
		if got := step(t, model, hello()); got.StopReason != want {
			t.Errorf("%s: got %s", reason, got.StopReason)
		}
	}
}

func TestAStopReasonThatIsAFailureIsNoAnswer(t *testing.T) {
	_, model := serve(t, mock.Model{}, mock.Answer("error", mock.Text("half")))
	if got := fail(t, model, hello()); got.Kind != provider.Overloaded {
		t.Errorf("got %+v", got)
	}
}

func TestAPausedSearchGoesOnAndIsNeverACallForTheHost(t *testing.T) {
	server, endpoint := serveSearch(t,
		mock.Answer("pause_turn", mock.Thinking("look"), search),
		mock.Answer("end_turn", found, mock.Text("Go", mock.Block{"encrypted_index": "xyz"}), mock.Text(" "), mock.Text("is small.")), mock.Say("ok"))
	model, request := connect(t, endpoint), withTools()
	got := step(t, model, request)
	usage := provider.Usage{InputTokens: 200, CachedTokens: 120, CacheWriteTokens: 20, OutputTokens: 40, ReasoningTokens: 10}
	if got.StopReason != provider.StopEnd || got.Message.Text() != "Go is small." || got.Message.ToolCalls() != nil || got.Usage != usage {
		t.Errorf("got %+v, %+v", got, got.Message)
	}
	if got := outline(server.Last()); got != "text | thinking server_tool_use" {
		t.Errorf("went on with %s", got)
	}
	step(t, model, request)
	for _, want := range []string{`"input":{"query":"go"}`, `"encrypted_content":"abc"`, `"citations":[{"encrypted_index":"xyz"}]`} {
		if !strings.Contains(string(server.Last().Body), want) {
			t.Errorf("no %s in %s", want, server.Last().Body)
		}
	}
	request.Model = "another"
	if step(t, model, request); strings.Contains(string(server.Last().Body), "encrypted") {
		t.Errorf("another model got %s", server.Last().Body)
	}
}

func TestEndlessPausingEndsAsACutAnswerThatCanBeSentBack(t *testing.T) {
	server, endpoint := serveSearch(t, mock.Answer("pause_turn", search), mock.Answer("pause_turn"))
	model, request := connect(t, endpoint), hello()
	if got := step(t, model, request); got.StopReason != provider.StopLength || len(server.Requests()) != 9 {
		t.Errorf("got %+v after %d requests", got, len(server.Requests()))
	}
	_, endpoint = serveSearch(t, mock.Say("ok"))
	if step(t, connect(t, endpoint), request); len(request.Messages[1].Parts) != 0 {
		t.Errorf("kept %+v", request.Messages[1].Parts)
	}
}

func TestASearchBesideOurCallIsAnsweredLater(t *testing.T) {
	server, endpoint := serveSearch(t, mock.Answer("tool_use", search, mock.ToolUse("a", "read", "{}")), mock.Answer("end_turn", found, mock.Text("ok")), mock.Say("ok"))
	model, request := connect(t, endpoint), withTools()
	for range 3 {
		step(t, model, request)
	}
	if got := outline(server.Last()); got != "text | server_tool_use tool_use | tool_result | web_search_tool_result text | text" {
		t.Errorf("sent %s", got)
	}
}

func TestWhatCompatibleServersSend(t *testing.T) {
	for name, body := range map[string]string{
		"no stream":       `{"content":[{"type":"text","text":"hi"}],"stop_reason":"end_turn"}`,
		"no event names":  "data: {\"type\":\"content_block_start\",\"index\":3,\"content_block\":{\"type\":\"text\",\"text\":\"hi\"}}\n\ndata: {\"type\":\"content_block_stop\",\"index\":3}\n\ndata: [DONE]\n\n",
		"no message_stop": begin + hi + ended,
		"cut at the end":  begin + hi + ended + "event: message_stop\ndata: {\"ty",
		"strange events":  begin + modeltest.TypedEvent("news", mock.Block{"message": "text", "index": "x"}) + hi + ended,
	} {
		_, model := serve(t, mock.Model{}, mock.Stream(body))
		if got := step(t, model, hello()); got.Message.Text() != "hi" || got.StopReason != provider.StopEnd {
			t.Errorf("%s: got %+v", name, got.Message)
		}
	}
}

func TestACharacterCutBetweenDeltasIsRejoined(t *testing.T) {
	piece := func(text string) string {
		return modeltest.TypedEvent("content_block_delta", mock.Block{"delta": mock.Block{"text": json.RawMessage(text)}})
	}
	_, model := serve(t, mock.Model{}, mock.Stream(begin, hi, piece(`"\ud83d"`), piece(`"\ude00"`), ended))
	if got := step(t, model, hello()).Message.Text(); got != "hi😀" {
		t.Errorf("got %q", got)
	}
}

func TestBrokenStreamsAreNotAnswers(t *testing.T) {
	for name, body := range map[string]string{
		"only a stop":        modeltest.TypedEvent("message_stop", nil),
		"a stray delta":      begin + modeltest.TypedEvent("content_block_delta", mock.Block{"index": 1, "delta": mock.Block{"text": "x"}}) + ended,
		"a second start":     begin + hi + begin + hi + ended,
		"a typeless block":   begin + modeltest.TypedEvent("content_block_start", mock.Block{"content_block": nil}) + ended,
		"a garbled delta":    begin + hi + "event: content_block_delta\ndata: {\"type\":\n\n" + ended,
		"an unfinished call": begin + modeltest.TypedEvent("content_block_start", mock.Block{"content_block": mock.Block{"type": "tool_use", "name": "read"}}) + "data: [DONE]\n\n",
		"unfinished text":    begin + hi + modeltest.TypedEvent("message_stop", nil),
		"cut JSON":           `{"content":[{"type":"te`,
	} {
		_, model := serve(t, mock.Model{}, mock.Stream(body))
		if got := fail(t, model, hello()); got.Kind != provider.Protocol {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnthropicsErrorsAreClassedAlikeInAndOutOfAStream(t *testing.T) {
	for _, c := range []struct {
		status        int
		code, message string
		want          provider.ErrorKind
	}{
		{400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", provider.Quota},
		{400, "invalid_request_error", "You have reached your specified workspace API usage limits.", provider.Quota},
		{429, "rate_limit_error", "You have reached your API usage limits: your organization has crossed its monthly threshold.", provider.Quota},
		{402, "billing_error", "There is a problem with your payment.", provider.Quota},
		{400, "invalid_request_error", "Output blocked by content filtering policy", provider.Refusal},
		{403, "permission_error", "No.", provider.Auth},
		{404, "not_found_error", "model: claude", provider.BadRequest},
		{413, "request_too_large", "Request exceeds the maximum size", provider.TooLarge},
		{429, "rate_limit_error", "This request would exceed the rate limit. Reduce the prompt length or the maximum tokens requested.", provider.RateLimit},
		{500, "api_error", "Internal server error", provider.Overloaded},
		{504, "timeout_error", "Request timed out", provider.Overloaded},
		{529, "overloaded_error", "Overloaded", provider.Overloaded},
	} {
		_, model := serve(t, mock.Model{}, mock.Refuse(c.status, c.code, c.message),
			mock.Stream(begin, hi, modeltest.TypedEvent("error", mock.Block{"error": mock.Block{"type": c.code, "message": c.message}})))
		for range 2 {
			if got := fail(t, model, hello()); got.Kind != c.want || !strings.Contains(got.Message, c.message) {
				t.Errorf("%s: got %+v", c.message, *got)
			}
		}
	}
}

type canned string

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	if !json.Valid(body) {
		panic("sent " + string(body))
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c)))}, nil
}

func FuzzAnyAnswerFailsOrCanBeStoredAndSentBack(f *testing.F) {
	f.Add(begin+hi+ended, `{"properties":{"a":{"anyOf":[{"properties":{}}]}}}`)
	f.Add(`{"content":[{"type":"thinking"},{"type":"x","id":1},{"type":"tool_use","input":[]},{"type":"text","text":"a","citations":[1]}],"stop_reason":"max_tokens"}`, "true")
	f.Fuzz(func(t *testing.T, body, schema string) {
		model, request := connect(t, provider.Endpoint{BaseURL: "http://127.0.0.1", HTTPClient: &http.Client{Transport: canned(body)}}), hello()
		if json.Valid([]byte(schema)) {
			request.OutputSchema = json.RawMessage(schema)
		}
		response, err := model.Complete(t.Context(), request, nil)
		if err != nil {
			return
		}
		if _, err := json.Marshal(response.Message); err != nil || response.Usage.Total() < 0 {
			t.Fatalf("%+v: %v", response, err)
		}
		request.Messages = append(request.Messages, response.Message)
		step(t, model, request)
	})
}

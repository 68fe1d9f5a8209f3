package exchange

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/provider"
)

const key = "sk-0123456789abcdef"

var protocol = Protocol{Path: "/chat", KeyHeader: "X-Api-Key"}

func newClient(t testing.TB, endpoint provider.Endpoint) *Client {
	t.Helper()
	endpoint.APIKey = key + "\n"
	client, err := New(endpoint, protocol)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func refusal(t testing.TB, status int, header http.Header, body string) *provider.Error {
	client := newClient(t, provider.Endpoint{BaseURL: "http://127.0.0.1/v1"})
	if status == http.StatusOK {
		return client.Failure([]byte(body))
	}
	return client.refusal(&http.Response{StatusCode: status, Header: header}, []byte(body))
}

func TestFailuresAreClassedByStatusCodeAndWording(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   provider.ErrorKind
		says   string
	}{
		{401, `{"error":{"message":"Incorrect key ` + key + `"}}`, provider.Auth, "Incorrect key [redacted]"},
		{400, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`, provider.Auth, "API key not valid."},
		{400, `{"code":"Client specified an invalid argument","error":"Incorrect API key provided: xa***yz."}`, provider.Auth, "Incorrect API key"},
		{400, `{"error":{"message":"API key expired. Please renew the API key."}}`, provider.Auth, "expired"},
		{429, `{"error":"Your team has either used all available credits or reached its monthly spending limit."}`, provider.Quota, "credits"},
		{429, `[{"error":{"message":"You exceeded your current quota.\n* Quota exceeded for metric: requests, limit: 0, model: m\nPlease retry in 3.5s."}}]`, provider.Quota, "limit: 0"},
		{200, `{"error":{"message":"Quota exceeded for metric: requests, limit: 0. Please retry in 3s.","status":"RESOURCE_EXHAUSTED"}}`, provider.Quota, "limit: 0"},
		{429, `{"error":{"message":"You exceeded your current quota","details":[{"quotaId":"RequestsPerDayPerModel"},{"retryDelay":"3s"}]}}`, provider.Quota, "quota"},
		{429, `{"error":{"message":"You exceeded your current quota, limit: 10. Please retry in 3s."}}`, provider.RateLimit, "limit: 10"},
		{429, `{"error":{"message":"Over the limit: 0.5 requests a second"}}`, provider.RateLimit, "0.5"},
		{400, `{"error":{"message":"Invalid limit: 0"}}`, provider.BadRequest, "limit"},
		{400, `{"error":{"message":"No tool 'prompt is too long'","code":"tool_use_failed"}}`, provider.InvalidAnswer, "No tool"},
		{500, `{"error":"error parsing tool call: raw='{', err=unexpected end"}`, provider.InvalidAnswer, "tool call"},
		{403, ``, provider.Auth, "Forbidden"},
		{402, `{"error":"pay up"}`, provider.Quota, "pay up"},
		{429, `{"error":{"message":"No.","code":"insufficient_quota"}}`, provider.Quota, "No."},
		{429, `{"error":{"message":"You exceeded your current quota","details":[{"retryDelay":"34s"}]}}`, provider.RateLimit, "quota"},
		{429, `{"message":"Input is too long for this minute"}`, provider.RateLimit, "minute"},
		{429, `{"error":{"message":"Request too large for m on tokens per min"}}`, provider.TooLarge, "too large"},
		{413, `<html><head><title>413 Too &amp; Large</title>`, provider.TooLarge, "413 Too & Large"},
		{502, `<!DOCTYPE html><script>x</script><h1>Bad gateway</h1>`, provider.Overloaded, "a web page: Bad gateway"},
		{529, "busy\n\xff", provider.Overloaded, "busy"},
		{404, `{"detail":"Not Found"}`, provider.BadRequest, "/v1/chat; check the model's name"},
		{422, `{"detail":[{"loc":["body","top_k"],"msg":"Extra inputs are not permitted"}]}`, provider.BadRequest, "top_k"},
		{400, `{"error":{"message":"Filtered.","code":"content_filter"}}`, provider.Refusal, "Filtered."},
		{400, `{"error":{"message":"Too many.","code":"context_length_exceeded"}}`, provider.ContextOverflow, "Too many."},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, provider.ContextOverflow, "too long"},
		{500, `{"error":"context deadline exceeded"}`, provider.Overloaded, "deadline"},
		{200, `{"error":{"message":"later","code":503}}`, provider.Overloaded, "later"},
		{200, `{"error":{"message":"slow","code":"429"}}`, provider.RateLimit, "slow"},
		{200, `{"type":"error","error":{"type":"rate_limit_error","message":"slow"}}`, provider.RateLimit, "slow"},
		{200, `{"error":{"type":"invalid_request_error","message":"no"}}`, provider.BadRequest, "no"},
		{200, `{"error":"boom"}`, provider.Overloaded, "boom"},
	} {
		if got := refusal(t, c.status, nil, c.body); got.Kind != c.kind || !strings.Contains(got.Message, c.says) {
			t.Errorf("%d %s: got %s %q, want %s %q", c.status, c.body, got.Kind, got.Message, c.kind, c.says)
		}
	}
}

func TestAnOverflowNamesItsWindow(t *testing.T) {
	for body, window := range map[string]int{
		"This model's maximum context length is 128000 tokens. However, your messages resulted in 130001 tokens.": 128000,
		"prompt is too long: 210000 tokens > 200000 maximum":                                                      200000,
		"input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000":                             200000,
		"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).":                 1048576,
		"request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it":               4096,
		"Prompt contains 40000 tokens, too large for model with 32768 maximum context length":                     32768,
		"This model's maximum prompt length is 131,072 but the request contains 140000 tokens.":                   131072,
		"The prompt (9000) is longer than the maximum model length of 8192.":                                      8192,
		`{"error":{"type":"exceed_context_size_error","message":"no room","n_prompt_tokens":3000,"n_ctx":2048}}`:  2048,
		"The total length of all messages is too long.":                                                           0,
		"Current length is 9000 while limit is 8192":                                                              8192,
		"too many tokens: size limit exceeded by 7 tokens. The limit for this model is 288000 tokens.":            288000,
		"Your input exceeds the context window of this model.":                                                    0,
		"Please reduce the length of the messages or completion.":                                                 0,
	} {
		for _, status := range []int{200, 400, 413, 500} {
			if got := refusal(t, status, nil, body); got.Kind != provider.ContextOverflow || got.Window != window {
				t.Errorf("%d %s: got %s with window %d, want %d", status, body, got.Kind, got.Window, window)
			}
		}
	}
}

func TestEveryFormOfRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{header: http.Header{"Retry-After": {"2"}}, want: 2 * time.Second},
		{header: http.Header{"Retry-After": {"0.5"}}, want: 500 * time.Millisecond},
		{header: http.Header{"Retry-After": {"259200"}}, want: 72 * time.Hour},
		{header: http.Header{"Retry-After": {"99999999999999999999"}}, want: longestWait},
		{header: http.Header{"Retry-After": {"-1"}}},
		{header: http.Header{"Retry-After": {"NaN"}}},
		{header: http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}, want: 250 * time.Millisecond},
		{header: http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:05:05 GMT"}, "Date": {"Mon, 02 Jan 2006 15:04:05 GMT"}}, want: time.Minute},
		{header: http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:05:05 GMT"}}},
		{header: http.Header{"X-Ratelimit-Remaining-Tokens": {"0"}, "X-Ratelimit-Reset-Tokens": {"6s"}, "X-Ratelimit-Reset-Requests": {"9h"}}, want: 6 * time.Second},
		{body: "Please try again in 1m2.5s. Visit us", want: 62500 * time.Millisecond},
		{body: "Please try again in 20ms.", want: 20 * time.Millisecond},
		{body: "Please retry after 20 seconds.", want: 20 * time.Second},
		{body: `{"error":{"message":"no","details":[{"retryDelay":"34s"}]}}`, want: 34 * time.Second},
	} {
		if got := refusal(t, 429, c.header, c.body).RetryAfter; got != c.want {
			t.Errorf("%v %s: got %v, want %v", c.header, c.body, got, c.want)
		}
	}
}

func FuzzFailuresAreShortAndKeepTheKey(f *testing.F) {
	f.Add(`{"error":{"message":"` + key + `","code":429,"param":"x","metadata":{"raw":"try again in 1s"}}}`)
	f.Add(strings.Repeat("x", maxMessageBytes-5) + key)
	f.Add("sk-01234\xff56789abcdef")
	f.Fuzz(func(t *testing.T, body string) {
		got := refusal(t, 400, nil, body)
		if strings.Contains(got.Message, key) || len(got.Message) > maxMessageBytes+len("…") || got.RetryAfter < 0 || got.Window < 0 {
			t.Errorf("got %+v", got)
		}
	})
}

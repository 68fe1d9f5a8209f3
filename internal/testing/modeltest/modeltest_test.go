package modeltest_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// complaints stands in for a test that is meant to fail.
type complaints struct {
	testing.TB
	said chan string
}

func (c complaints) Errorf(format string, args ...any) { c.said <- fmt.Sprintf(format, args...) }

func post(t *testing.T, server *modeltest.Server, body string) int {
	t.Helper()
	response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

const (
	user   = `{"role":"user","content":"hi"}`
	call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
	result = `{"role":"tool","tool_call_id":"a","content":"42"}`
)

func transcript(messages ...string) string {
	return `{"messages":[` + strings.Join(messages, ",") + `]}`
}

func TestFailsTheTestOnWhatAHostedServerRefuses(t *testing.T) {
	for body, want := range map[string]string{
		transcript():                                                       "no messages",
		transcript(user, call):                                             "have no results",
		transcript(user, call, user, result):                               "comes before the results",
		transcript(user, call, result, result):                             "not a waiting call",
		transcript(user, `{"role":"assistant","content":" "}`):             "is blank",
		transcript(user, strings.Replace(call, "{}", "{", 1), result):      "not a JSON object",
		transcript(user, strings.Replace(call, `"f"`, `"f.g"`, 1), result): `the name "f.g"`,
		transcript(user, strings.Replace(call, `"a"`, `""`, 1), result):    "empty or repeated call id",
		`{"tools":[],"messages":[` + user + `]}`:                           "no tool is offered",
		`{"tools":[{"function":{"name":"f"}}],"messages":[` + user + `]}`:  "not an object with properties",
		transcript(user): "no reply",
	} {
		test := complaints{t, make(chan string, 1)}
		if status := post(t, modeltest.Serve(test), body); status != http.StatusBadRequest {
			t.Fatalf("%s: status %d", body, status)
		}
		if said := <-test.said; !strings.Contains(said, want) {
			t.Errorf("%s: complained %q, want %q", body, said, want)
		}
	}
}

func TestRepliesInOrderAndRecordsResults(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Refuse(503, "busy"), modeltest.Say("hello").Forever())
	for _, want := range []int{503, 200, 200} {
		if status := post(t, server, transcript(user, call, result)); status != want {
			t.Errorf("status %d, want %d", status, want)
		}
	}
	server.Await(3)
	if results := server.Results(); len(results) != 1 || results[0] != "42" {
		t.Errorf("results %q", results)
	}
}

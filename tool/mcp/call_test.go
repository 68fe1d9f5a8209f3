package mcp_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/tool"
)

func TestResultsHaveTextAndStructuredContentOnce(t *testing.T) {
	const image = `{"type": "image", "mimeType": "image/png", "data": "AAEC"}`
	const unseen = "[image 1 (image/png, 3 bytes), not shown: not a PNG, JPEG, GIF or WebP image, or a PDF]"
	text := func(text string) string { return fmt.Sprintf(`{"type": "text", "text": %q}`, text) }
	set := connect(t, fake(t))
	for _, c := range []struct{ blocks, rest, content, data string }{
		{text("a") + "," + text("b"), ``, "a\nb", "map[]"},
		{text("warm") + "," + image, `,"structuredContent": {"c": "<21"}`, "warm\n" + `{"c":"<21"}` + "\n" + unseen, "map[c:<21]"},
		{``, `,"structuredContent": [1]`, `[1]`, "map[value:[1]]"},
		{text("a\nb"), `,"structuredContent": {"result": "a\nb"}`, "a\nb", "map[result:a\nb]"},
		{text("done"), `,"structuredContent": {}`, "done", "map[]"},
		{text(`{"id":9007199254740993}`), `,"structuredContent": {"id": 9007199254740993}`, `{"id":9007199254740993}`, "map[id:9.007199254740992e+15]"},
		{image, `,"structuredContent": {"content": [` + image + `]}`, unseen, "map[]"},
		{`{"type": "resource", "resource": {"uri": "n://1", "text": "hi"}}, {"type": "resource_link", "uri": "n://2", "name": "two"}`, ``,
			"[resource n://1]\nhi\n[link to \"two\" at n://2]", "map[]"},
		{text("no such city"), `,"isError": true, "structuredContent": {"code": 4}`, "Error (tool_error): no such city\n{\"code\":4}", "map[code:4]"},
		{text("Found:") + "," + text(`{ "a": 1, "b": 2 }`), `,"structuredContent": {"b": 2, "a": 1}`, "Found:\n" + `{"a":1,"b":2}`, "map[a:1 b:2]"},
		{text("a") + "," + text("2"), `,"structuredContent": {"result": ["a", 2]}`, "a\n2", "map[result:[a 2]]"},
		{`{"type": "resource", "resource": {"uri": "n://1", "blob": "aGk="}}, {"type": "resource", "resource": {"uri": "n://2", "blob": "AAEC"}}`, ``,
			"[resource n://1]\nhi\n[resource n://2 (unknown type, 3 bytes), not shown]", "map[]"},
	} {
		result := call(t.Context(), set, "reply", `{"result": {"content": [`+c.blocks+`]`+c.rest+`}}`)
		if result.Content != c.content || fmt.Sprint(result.Data) != c.data || result.OK == strings.Contains(c.rest, "isError") {
			t.Errorf("%s%s gave %+v", c.blocks, c.rest, result)
		}
	}
}

func TestACallCarriesItsKeyAndGrantsNothing(t *testing.T) {
	server := fake(t)
	holds(t, call(t.Context(), connect(t, server), "sample", `{"id": 9007199254740993}`).Content, `"error"`)
	holds(t, received(server), `"rssrun/idempotency-key":"run/call"`, "9007199254740993", "!roots", "!sampling")
}

func TestWhoeverApprovesSeesAllTheArguments(t *testing.T) {
	prepare := connect(t, fake(t)).Tools()[0].Prepare
	long := strings.Repeat("long ", 200)
	action := must(prepare(t.Context(), tool.Call{Arguments: []byte(`{"to": "a\nb", "body": "` + long + `"}`)}))
	holds(t, action.Summary, `{"body": (1002 bytes), "to": "a\nb"}`)
	holds(t, action.Input, long)
}

func TestAServerGetsOnlyItsOwnEnvironmentAndAnEmptyFolder(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "provider-key")
	t.Setenv("PASSED", "on purpose")
	set := connect(t, fake(t, "GIVEN", "${PASSED}"))
	seen := call(t.Context(), set, "env", `{}`).Content
	holds(t, seen, "GIVEN=on purpose", "PATH=", "!provider-key", "!PASSED", "!cwd="+must(os.Getwd()))
	must(0, set.Close())
	if _, dir, _ := strings.Cut(seen, "cwd="); !strings.HasPrefix(dir, must(filepath.EvalSymlinks(must(os.UserCacheDir())))) {
		t.Errorf("it started in %s", dir)
	} else if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s was left behind", dir)
	}
}

func TestAFailedCallIsNeverRepeatedAndTheNextOneWorks(t *testing.T) {
	for _, c := range []struct {
		name, want string
		timeout    time.Duration
		restarted  bool
	}{
		{"die", "exit status 7|out of memory", 0, true},
		{"huge", "over 32 MiB", 0, true},
		{"freeze", "(timeout)", time.Second, true},
		{"ignore", "(timeout)", time.Second, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			server := fake(t)
			server.Timeout.Duration = c.timeout
			set := connect(t, server)
			before := call(t.Context(), set, "who", `{}`)
			holds(t, call(t.Context(), set, c.name, `{}`).Content, append(strings.Split(c.want, "|"), "may have taken effect")...)
			if after := call(t.Context(), set, "who", `{}`); !after.OK || (after.Content != before.Content) != c.restarted {
				t.Errorf("before: %s; after: %s", before.Content, after.Content)
			}
			if count := strings.Count(received(server), `"name":"`+c.name); count != 1 {
				t.Errorf("the server got the call %d times", count)
			}
			if !c.restarted {
				eventually(t, "the cancellation arrives", func() bool { return strings.Contains(received(server), "notifications/cancelled") })
			}
		})
	}
}

func TestACallTimesOutEvenIfTheServerStopsReading(t *testing.T) {
	server := fake(t, "QUIRK", "deaf")
	server.Timeout.Duration = time.Second // long enough to encode the call, and begin to write it
	set := connect(t, server)
	holds(t, call(t.Context(), set, "who", `{"a": "`+strings.Repeat("x", 1<<20)+`"}`).Content, "(timeout)")
}

func TestManyCallersShareAServerUntilItIsClosed(t *testing.T) {
	server := fake(t)
	set := connect(t, server)
	waiting := make(chan tool.Result)
	go func() { waiting <- call(t.Context(), set, "ignore", `{}`) }()
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			holds(t, call(t.Context(), set, "reply", fmt.Sprintf(`{"result": {"structuredContent": [%d]}}`, i)).Content, fmt.Sprintf("[%d]", i))
		})
	}
	callers.Wait()
	eventually(t, "the slow call arrives", func() bool { return strings.Contains(received(server), "ignore") })
	must(0, set.Close())
	holds(t, (<-waiting).Content, "(interrupted)")
	holds(t, call(t.Context(), set, "who", `{}`).Content, "(not_executed)")
}

func TestARateHoldsCallsBack(t *testing.T) {
	server := fake(t)
	server.CallsPerMinute = 1
	set := connect(t, server)
	holds(t, call(t.Context(), set, "who", `{}`).Content, "who in")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	holds(t, call(ctx, set, "env", `{}`).Content, "(not_executed)")
	holds(t, received(server), `!"env"`)
}

func TestAServerGetsWhatTheModelMeant(t *testing.T) {
	server := listed(t, `{"name": "find", "inputSchema": {"type": "object", "properties": {
		"id": {"type": "integer"}, "page": {"type": "integer", "minimum": 1},
		"filter": {"anyOf": [{"$ref": "#/$defs/Filter"}, {"type": "null"}], "default": null}},
		"$defs": {"Filter": {"type": "object", "properties": {"open": {"type": "boolean"}}}}}}`)
	result := call(t.Context(), connect(t, server), "find", `{"id": "9007199254740993", "page": 0, "filter": "{\"open\": \"True\"}"}`)
	holds(t, result.Content, "find in")
	holds(t, received(server), `"arguments":{"filter":{"open":true},"id":9007199254740993}`)
}

package server

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

func TestEveryRouteButHealthNeedsAToken(t *testing.T) {
	s := newService(t)
	for route := range s.api.routes() {
		s.as("wrong").want(401, route, nil)
		s.want(401, route+"?token=default-token&access_token=default-token", nil, "Authorization", "")
		s.want(401, route, nil, "Authorization", "Basic default-token")
	}
	s.as("wrong").want(200, "GET /healthz", nil)
	s.want(200, "GET /openapi.json", nil)
	s.want(404, "GET /v1/nothing", nil)
	s.want(405, "DELETE /v1/runs", nil)
	s.api.Drain()
	s.want(503, "GET /healthz", nil)
	s.want(503, "POST /v1/runs", object{"prompt": "go"})
}

func TestOwnersSeeOnlyTheirOwn(t *testing.T) {
	s := newService(t).work()
	ann := s.as("ann")
	digest := ann.upload(hear)
	run := ann.submit(object{}, `{"op":"agent.spawn","program":"self","prompt":"help"}`, `{"op":"agent.wait"}`)
	workspace := ann.await(run, "completed").Workspace
	child := "/v1/runs/" + ann.events(run)[1].Child
	if listed := ann.want(200, "GET /v1/runs?parent="+path.Base(run), nil).body; !strings.Contains(listed, path.Base(child)) {
		t.Errorf("no child in %s", listed)
	}
	ann.want(200, "GET "+child, nil)
	ann.want(404, "GET "+run[:len(run)-1], nil)
	ann.want(201, "POST /v1/runs", object{"prompt": "go", "program": digest, "workspace": workspace})
	ann.want(422, "POST /v1/runs", object{"prompt": "go", "program": digest, "workspace": "one"})

	for _, other := range []client{s.client, s.as("bob")} {
		for route := range s.api.routes() {
			if strings.Contains(route, "{id}") {
				other.want(404, strings.Replace(route, "/v1/runs/{id}", run, 1), nil)
				other.want(404, strings.Replace(route, "/v1/runs/{id}", child, 1), nil)
			}
		}
		if listed := other.want(200, "GET /v1/runs", nil).body; listed != `{"runs":[]}`+"\n" {
			t.Errorf("a stranger sees %s", listed)
		}
		other.want(404, "GET /v1/runs?parent="+path.Base(run), nil)
		other.want(404, "POST /v1/runs", object{"prompt": "go", "program": digest})
		other.want(404, "POST /v1/runs", object{"prompt": "go", "continue": path.Base(run)})
		for _, name := range []string{workspace, ".owners", ".owners/ann/" + workspace, "../ann/" + workspace} {
			other.want(422, "POST /v1/runs", object{"prompt": "go", "workspace": name})
		}
	}
}

func TestNoOwnerReadsMetricsThatCoverAnother(t *testing.T) {
	s := newService(t)
	for _, test := range []struct{ tokens, readers string }{
		{"default", "default"}, {"default metrics", "default metrics"}, {"ann", ""}, {"ann default", ""}, {"ann default metrics", "metrics"},
	} {
		options := s.api.options
		options.Tokens = map[string]string{}
		options.Metrics = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/plain") })
		for name := range strings.FieldsSeq(test.tokens) {
			options.Tokens[name] = name + "-token"
		}
		web := httptest.NewServer(must(New(options)))
		defer web.Close()
		for name := range options.Tokens {
			holder, status := client{T: t, web: web}.as(name), 403
			if strings.Contains(test.readers, name) {
				status = 200
			}
			if holder.want(status, "GET /metrics", nil); name == MetricsReader {
				holder.want(403, "POST /v1/runs", object{"prompt": "go"})
			}
		}
	}
}

func TestAWorkspaceIsOneRealFolderUnderTheRoot(t *testing.T) {
	s := newService(t, write("made"), script.Turn{Text: "done"})
	outside, one := t.TempDir(), filepath.Join(s.root, "one")
	if err := os.Symlink(outside, filepath.Join(s.root, "link")); err != nil {
		need.Missing(t, "cannot make links:", err)
	}
	must(0, os.Symlink(outside, filepath.Join(one, "planted")))
	must(0, os.WriteFile(filepath.Join(s.root, "file"), nil, 0o644))
	for _, name := range []string{"", ".", "..", "one/..", "one/planted", "link", "file", "absent", "a\x00b", one, outside} {
		s.want(422, "POST /v1/runs", object{"prompt": "go", "workspace": name})
	}

	run := s.submit(object{"workspace": "one"}, think, act, think)
	must(0, os.Rename(one, one+"-moved"))
	must(0, os.Symlink(outside, one))
	s.work().await(run, CodeCannotResume)
	must(0, os.Remove(one))
	must(0, os.Rename(one+"-moved", one))
	s.want(202, "POST "+run+"/resume", nil)
	if s.await(run, "completed"); exists(outside, "made") || !exists(one, "made") {
		t.Error("the run wrote in the wrong place")
	}
}

func TestARequestCannotWidenOrNameTheServersThings(t *testing.T) {
	s := newService(t)
	s.api.options.Settings.Policy.Mode, s.api.options.Settings.Limits.Timeout = tool.AskMode, time.Hour
	digest := s.upload(think)
	for status, fields := range map[int][]string{
		400: {`"base_url":"x"`, `"provider":"x"`, `"allow_write":["x"]`, `"env":["X"]`, `"max_turns":"3"`, `"rules":[{"action":"deny","x":1}]`},
		403: {`"mode":"workspace"`, `"sandbox":"off"`, `"network":true`, `"model":"dear"`, `"rules":[{"action":"allow","tool":"*"}]`,
			`"max_turns":201`, `"max_turns":0`, `"timeout":"2h"`, `"timeout":"0s"`, `"max_memory":1000000000`, `"max_guest_time":"1m"`},
		422: {`"mode":"x"`, `"max_turns":-1`, `"timeout":"-1ns"`, `"timeout":"soon"`, `"max_tool_output_bytes":1`, `"prompt":" "`,
			`"program":"loop.wasm"`, `"program":"builtin:../x"`, `"output_schema":{"$ref":"other.json"}`},
	} {
		for _, field := range fields {
			s.want(status, "POST /v1/runs", `{"prompt":"go","program":"`+digest+`",`+field+`}`)
		}
	}
	if left := must(s.api.options.Workspaces.list(DefaultOwner)); len(left) != 1 {
		t.Errorf("refused requests left %v", left)
	}

	run := s.submit(object{"mode": "read-only", "max_turns": 3, "max_tokens": 9, "timeout": "1m", "rules": []object{{"action": "deny", "path": "*.key"}}}, think)
	got, limits := must(s.api.host.Settings(t.Context(), path.Base(run))), host.DefaultLimits()
	limits.MaxTurns, limits.MaxTokens, limits.Timeout = 3, 9, time.Minute
	if policy := (tool.Policy{Mode: tool.ReadOnlyMode, Rules: []tool.Rule{{Verdict: tool.Ask, Tool: "terminal"}, {Verdict: tool.Deny, Path: "*.key"}}}); got.Limits != limits || !reflect.DeepEqual(got.Policy, policy) {
		t.Errorf("got %+v", got)
	}
}

func TestALoopCannotChooseAModelThatIsNotOffered(t *testing.T) {
	s := newService(t, script.Turn{Text: "done"}).work()
	events := s.events(s.submit(object{}, `{"op":"provider.call","model":"dear"}`))
	if last := events[len(events)-1]; last.Error == nil || !strings.Contains(last.Error.Message, `not "dear"`) {
		t.Errorf("got %+v", last)
	}
}

func TestBodiesAndQueuesAreBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("sends very large bodies")
	}
	s := newService(t)
	for _, body := range []string{"", "[]", "{", `{"prompt":"go"} {}`, "{\"prompt\":\"\xff\"}"} {
		s.want(400, "POST /v1/runs", body)
	}
	s.want(413, "POST /v1/runs", object{"prompt": strings.Repeat("x", maxBodyBytes)})
	s.want(422, "POST /v1/programs", "not Wasm")

	s.api.options.MaxQueued = 1
	body := object{"prompt": "go", "program": s.upload(hear)}
	run := s.want(201, "POST /v1/runs", body, "Idempotency-Key", "k").Header.Get("Location")
	s.want(429, "POST /v1/runs", body)
	s.want(201, "POST /v1/runs", body, "Idempotency-Key", "k")
	s.as("ann").submit(object{}, hear)

	for range maxUnreadInputs {
		must(0, s.api.host.Send(t.Context(), path.Base(run), "more"))
	}
	s.want(429, "POST "+run+"/input", object{"text": "more"})
	for range cap(s.owner().streams) {
		defer s.open("GET "+run+"/events", nil).Body.Close()
	}
	s.want(429, "GET "+run+"/events", nil)
}

func TestStalledBodiesHoldUpNoSmallRequest(t *testing.T) {
	s := newService(t)
	digest, places := s.upload(hear), s.owner().bodies
	for range cap(places) {
		stalled := must(net.Dial("tcp", s.web.Listener.Addr().String()))
		defer stalled.Close()
		must(fmt.Fprintf(stalled, "POST /v1/runs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
			s.token, maxBodyBytes, strings.Repeat(" ", 2*smallBodyBytes)))
	}
	for len(places) < cap(places) {
		time.Sleep(time.Millisecond)
	}
	s.want(201, "POST /v1/runs", object{"prompt": "go", "program": digest})
	s.want(413, "POST /v1/runs", object{"prompt": strings.Repeat("x", maxBodyBytes)})
}

func TestABodyOfUnknownLengthIsReadWholeUpToTheLimit(t *testing.T) {
	s := newService(t)
	submission := `{"prompt":"go","program":"` + s.upload(hear) + `"}`
	for size, status := range map[int]int{smallBodyBytes: 201, smallBodyBytes + 1: 201, maxBodyBytes: 201, maxBodyBytes + 1: 413} {
		body := io.MultiReader(strings.NewReader(strings.Repeat(" ", size-len(submission))), strings.NewReader(submission))
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.web.URL+"/v1/runs", body))
		request.Header.Set("Authorization", "Bearer "+s.token)
		reply, err := s.web.Client().Do(request)
		must(0, err)
		if must(0, reply.Body.Close()); reply.StatusCode != status {
			t.Errorf("%d bytes: got %d, want %d", size, reply.StatusCode, status)
		}
	}
}

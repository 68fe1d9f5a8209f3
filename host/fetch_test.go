package host_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// A website is a server for a loop to fetch from, which notes each request.
type website struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func newWebsite(t *testing.T, more ...http.HandlerFunc) *website {
	s := &website{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, strings.Join(strings.Fields(fmt.Sprint(r.Method, " ", r.URL.Path, " ", string(body), " ", r.Header.Get("Authorization"))), " "))
		s.mu.Unlock()
		switch r.URL.Path {
		case "/302", "/303", "/307":
			http.Redirect(w, r, r.URL.Query().Get("to"), map[string]int{"/302": 302, "/303": 303, "/307": 307}[r.URL.Path])
		case "/circle":
			http.Redirect(w, r, "/circle", http.StatusFound)
		case "/echo":
			_, password, _ := r.BasicAuth()
			w.Header().Set("Set-Cookie", "sid=opened; Path=/")
			w.Header().Set("X-Echo", r.Header.Get("Authorization"))
			fmt.Fprint(w, "you sent ", r.Header.Get("Authorization"), " for ", password, r.URL.Query().Get("tail"))
		case "/zipped":
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			fmt.Fprint(zipped, strings.Repeat("z", 100_000))
			zipped.Close()
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
			fmt.Fprint(w, "caf\xe9")
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/hang":
			<-r.Context().Done()
		case "/more":
			more[0](w, r)
		default:
			fmt.Fprint(w, "hello")
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *website) address() string { return s.Listener.Addr().String() }

func (s *website) requests() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.seen, "; ")
}

// fetching is a request of the puppet's. More is further fields.
func fetching(method, url string, more ...string) string {
	return strings.Join(append([]string{fmt.Sprintf(`{"op":"http.fetch","method":%q,"url":%q`, method, url)}, more...), ",") + "}"
}

func (f *fixture) fetcher(allowed []*website, moves ...string) host.Task {
	task := f.puppet(strings.Join(moves, ","))
	for _, s := range allowed {
		task.Settings.Sandbox.AllowHosts = append(task.Settings.Sandbox.AllowHosts, s.address())
	}
	return task
}

// statuses lists the status or the error's code of each reply.
func statuses(replies []map[string]any) string {
	var words []string
	for _, reply := range replies {
		if failure, failed := reply["error"].(map[string]any); failed {
			words = append(words, fmt.Sprint(failure["code"]))
		} else {
			words = append(words, fmt.Sprint(reply["status"]))
		}
	}
	return strings.Join(words, " ")
}

func TestFetchReachesOnlyAllowedHosts(t *testing.T) {
	f, a, b := open(t), newWebsite(t), newWebsite(t)
	events := f.run(f.fetcher([]*website{a}, fetching("", a.URL+"/?q=two words"), fetching("GET", b.URL), fetching("GET", a.URL+"/302?to="+b.URL), fetching("GET", a.URL+"/circle")))
	replies := events.replies()
	equal(t, statuses(replies), "200 permission_denied permission_denied tool_error")
	equal(t, replies[0]["body"], any("hello"))
	contains(t, fmt.Sprint(replies[1]), "Settings.Sandbox.AllowHosts "+b.address())
	contains(t, fmt.Sprint(replies[2]), "Settings.Sandbox.AllowHosts "+b.address())
	equal(t, b.requests(), "")
	equal(t, events.of(host.ToolFailed)[1].Hosts, &host.Hosts{Reached: []string{a.address()}, Refused: []string{b.address()}})
}

func TestModelCannotFetch(t *testing.T) {
	f, a := open(t), newWebsite(t)
	f.write("a", "text")
	task := f.task(use("http.fetch", fmt.Sprintf(`{"url":%q}`, a.URL), "file.read", `{"path":"a"}`), say("done"))
	task.Settings.Sandbox.AllowHosts = []string{a.address()}
	equal(t, f.run(task).failures(), "unknown_tool unknown_tool")
	equal(t, a.requests(), "")
}

func TestFetchRefusesBadRequests(t *testing.T) {
	f, a := open(t), newWebsite(t)
	moves := []string{
		fetching("GET", "file:///a"), fetching("GET", "http://me@"+a.address()), fetching("TRACE", a.URL), fetching("GET /", a.URL),
		fetching("GET", a.URL, `"headers":{"a":"b\r\nc: d"}`), fetching("GET", a.URL, `"headers":{"a: b":"c"}`), fetching("GET", a.URL, `"headers":{"Host":"c"}`),
		fetching("GET", a.URL, `"timeout_ms":-1`), fetching("GET", a.URL, `"max_bytes":99999999`), fetching("PUT", a.URL, `"base64":"?"`),
	}
	replies := f.run(f.fetcher([]*website{a}, append(moves, fetching("GET", a.URL+"/?key=[REDACTED:rss-01234567]"))...)).replies()
	equal(t, statuses(replies), strings.Repeat("invalid_request ", len(moves))+"invalid_arguments")
	equal(t, a.requests(), "")
}

func TestFetchIsBoundedAndDecoded(t *testing.T) {
	f, a := open(t), newWebsite(t)
	replies := f.run(f.fetcher([]*website{a},
		fetching("GET", a.URL+"/zipped"), fetching("GET", a.URL+"/latin"), fetching("HEAD", a.URL+"/zipped"), fetching("GET", a.URL+"/zipped", `"max_bytes":99999`),
		fetching("GET", a.URL+"/hang", `"timeout_ms":20`), fetching("GET", a.URL+"/drop"), fetching("POST", a.URL+"/drop", `"headers":{"Idempotency-Key":"1"}`),
	)).replies()
	equal(t, statuses(replies), "200 200 200 too_large timeout unreachable interrupted")
	equal(t, []any{replies[0]["body"], replies[1]["body"]}, []any{strings.Repeat("z", 100_000), "café"})
	contains(t, fmt.Sprint(replies[5]), "retryable:true")
	contains(t, fmt.Sprint(replies[6]), "retryable:false")
	equal(t, strings.Count(a.requests(), "POST"), 1)
}

func TestFetchGivesExactBytesUnlessTheyHoldASecret(t *testing.T) {
	const secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
	f, a := open(t), newWebsite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-16le")
		fmt.Fprint(w, strings.Join(strings.Split(secret, ""), "\x00")+"\x00")
	})
	const exact = `"exact":true`
	replies := f.run(f.fetcher([]*website{a}, fetching("GET", a.URL, exact), fetching("GET", a.URL+"/latin", exact), fetching("GET", a.URL+"/more", exact))).replies()
	equal(t, []any{replies[0]["body"], replies[1]["base64"], replies[2]["base64"]}, []any{"hello", "Y2Fm6Q==", nil})
	contains(t, fmt.Sprint(replies[2]["body"]), "[REDACTED")
}

func TestFetchTellsOfRedirectsOrLeavesThem(t *testing.T) {
	f, a := open(t), newWebsite(t)
	replies := f.run(f.fetcher([]*website{a}, fetching("GET", a.URL+"/302?to=/new"), fetching("GET", a.URL+"/302?to=/not", `"no_redirects":true`))).replies()
	equal(t, statuses(replies), "200 302")
	equal(t, []any{replies[0]["url"], replies[1]["url"]}, []any{a.URL + "/new", nil})
	equal(t, a.requests(), "GET /302; GET /new; GET /302")
}

func TestRedirectTakesNoEffectOrHeaderToAnotherServer(t *testing.T) {
	f, a, b := open(t), newWebsite(t), newWebsite(t)
	const own = `"body":"x","headers":{"authorization":"mine"}`
	replies := f.run(f.fetcher([]*website{a, b},
		fetching("POST", a.URL+"/307?to="+b.URL, own), fetching("POST", a.URL+"/302?to=/", own), fetching("POST", a.URL+"/303?to="+b.URL, own), fetching("POST", a.URL+"/307?to=/new", own),
	)).replies()
	equal(t, statuses(replies), "307 302 200 200")
	equal(t, b.requests(), "GET /")
	contains(t, a.requests(), "POST /new x mine")
}

func TestFetchIsUnderThePolicy(t *testing.T) {
	for name, c := range map[string]struct {
		policy      tool.Policy
		paths       []string
		want, asked string
	}{
		"read-only": {policy: tool.Policy{Mode: tool.ReadOnlyMode}, want: "200 permission_denied permission_denied"},
		"ask":       {policy: tool.Policy{Mode: tool.AskMode}, want: "200 200 permission_denied", asked: "POST order;GET X-HTTP-Method-Override: DELETE;"},
		"denied":    {policy: tool.Policy{Rules: []tool.Rule{{Verdict: tool.Deny, Tool: "http.fetch"}}}, want: "permission_denied permission_denied permission_denied"},
		"confined":  {paths: []string{"docs"}, want: "permission_denied permission_denied permission_denied"},
	} {
		t.Run(name, func(t *testing.T) {
			f, a, asked := open(t), newWebsite(t), ""
			task := f.fetcher([]*website{a}, fetching("GET", a.URL), fetching("post", a.URL, `"body":"order"`), fetching("GET", a.URL, `"headers":{"X-HTTP-Method-Override":"DELETE"}`))
			task.Settings.Policy, task.Settings.Paths = c.policy, c.paths
			task.Approver = func(_ context.Context, request host.Event) (host.Decision, error) {
				asked += strings.TrimSuffix(request.Summary, a.URL) + request.Input + ";"
				return map[bool]host.Decision{true: host.ApproveForRun, false: host.Refuse}[request.Input == "order"], nil
			}
			events := f.run(task)
			equal(t, []string{statuses(events.replies()), asked}, []string{c.want, c.asked})
			equal(t, strings.Count(a.requests(), "/"), strings.Count(c.want, "200"))
			equal(t, strings.Contains(fmt.Sprint(events[0].Warnings), "names no tool"), false)
		})
	}
}

func TestLoopNeverSeesACredential(t *testing.T) {
	const login, password = "bWU6c2VzYW1l", "sesame" // the first is me:sesame
	a, b := newWebsite(t), newWebsite(t)
	headers := func(context.Context) (map[string]string, error) {
		return map[string]string{"Authorization": "Basic " + login}, nil
	}
	f := open(t, func(options *host.Options) {
		options.Credentials = []host.Credential{{Host: a.address(), Headers: headers}, {Host: "api.example.test", Headers: headers}}
	})
	task := f.fetcher([]*website{a, b},
		fetching("GET", a.URL+"/echo", `"headers":{"authorization":"mine"}`), fetching("GET", a.URL+"/echo?tail=%00"),
		fetching("GET", a.URL+"/302?to="+b.URL), fetching("GET", b.URL+"/302?to="+a.URL), fetching("GET", "http://api.example.test/"),
	)
	task.Settings.Sandbox.AllowHosts = append(task.Settings.Sandbox.AllowHosts, "api.example.test")
	replies := f.run(task).replies()
	equal(t, statuses(replies), "200 200 200 302 permission_denied")
	equal(t, a.requests(), "GET /echo Basic "+login+"; GET /echo Basic "+login+"; GET /302 Basic "+login)
	equal(t, b.requests(), "GET /; GET /302")
	contains(t, fmt.Sprint(replies[0]["headers"]), "set-cookie:sid=[REDACTED")
	var binary []byte
	must(0, json.Unmarshal(must(json.Marshal(replies[1]["base64"])), &binary))
	equal(t, string(binary), fmt.Sprint(replies[0]["body"], "\x00"))
	contains(t, string(binary), "you sent [REDACTED")
	for _, name := range must(filepath.Glob(filepath.Join(f.options.StateDir, "*"))) {
		stored, _ := os.ReadFile(name) // a folder has nothing
		equal(t, strings.Contains(string(stored), login) || strings.Contains(string(stored), password), false)
	}
}

func TestFetchSendsSecretsThatItsEventsHide(t *testing.T) {
	const given = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	f, a := open(t), newWebsite(t)
	first := f.puppet("")
	first.Prompt = "use " + given
	started := f.run(first)[0]
	task := f.fetcher([]*website{a},
		fetching("POST", a.URL+"/?sig=signed", `"headers":{"Authorization":"mine"}`),
		fetching("GET", a.URL+"/echo", `"headers":{"Authorization":"`+strings.TrimPrefix(started.Prompt, "use ")+`"}`),
	)
	task.Continue = started.RunID
	events := f.run(task)
	equal(t, a.requests(), "POST / mine; GET /echo "+given)
	for _, secret := range []string{"signed", "mine", given} {
		equal(t, strings.Contains(string(must(json.Marshal(events[1:]))), secret), false)
	}
}

func TestShutdownRepeatsOnlyAFetchWithNoEffect(t *testing.T) {
	for method, want := range map[string]string{"GET": "200 GET /more; GET /more", "POST": "interrupted POST /more"} {
		t.Run(method, func(t *testing.T) {
			f := open(t)
			var first sync.Once
			a := newWebsite(t, func(http.ResponseWriter, *http.Request) { first.Do(func() { _ = f.Close() }) })
			task := f.fetcher([]*website{a}, fetching(method, a.URL+"/more"))
			run := must(f.Start(t.Context(), task))
			equal(t, must(run.Wait()).Error.Code, host.CodeShutdown)
			again := open(t, func(options *host.Options) { *options = f.options })
			events := again.follow(must(again.Resume(t.Context(), run.ID(), host.Resumption{Provider: task.Provider})), nil)
			equal(t, statuses(events.replies())+" "+a.requests(), want)
		})
	}
}

type stubbedFetch func(*http.Request) (*http.Response, error)

func (s stubbedFetch) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func TestFetchTransportAnswersInPlaceOfTheNetwork(t *testing.T) {
	f, a := open(t), newWebsite(t)
	task := f.fetcher(nil, fetching("DELETE", a.URL))
	task.FetchTransport = stubbedFetch(func(*http.Request) (*http.Response, error) { return &http.Response{StatusCode: http.StatusGone}, nil })
	equal(t, statuses(f.run(task).replies())+a.requests(), "410")
}

package server

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider/script"
)

// The requests of which the tests' loops are made.
const (
	think = `{"op":"provider.call"}`
	act   = `{"op":"tool.dispatch"}`
	hear  = `{"op":"input.next"}`
)

var loopOf = tinyloop.Of

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A testServer is a server on a real store, with the owners default, ann and bob. As a client it is the first.
type testServer struct {
	client
	api         *Server
	worker      *Worker
	state, root string
	turns       []script.Turn
	stop        func()
	plainStore  bool // from the next start on
}

// newService has no worker until work is called.
func newService(t *testing.T, turns ...script.Turn) *testServer {
	t.Parallel()
	s := &testServer{client: client{T: t, token: "default-token"}, state: t.TempDir(), root: t.TempDir(), turns: turns}
	must(0, os.Mkdir(filepath.Join(s.root, "one"), 0o755))
	s.start()
	t.Cleanup(func() { s.stop() })
	return s
}

func (s *testServer) start() {
	options := host.Options{StateDir: s.state}
	if s.plainStore {
		options.Store = plainStore{must(sqlite.Open(s.Context(), s.state))}
	}
	h := must(host.Open(s.Context(), options))
	workspaces, settings := must(OpenWorkspaces(s.root)), host.Settings{Model: "m"}
	s.worker = &Worker{Host: h, Provider: script.New(s.turns...), Settings: settings, Workspaces: workspaces}
	s.api = must(New(Options{
		Host: h, Queue: NewLocalQueue(h, 4), Workspaces: workspaces, Settings: settings,
		Tokens: map[string]string{DefaultOwner: "default-token", "ann": "ann-token", "bob": "bob-token"},
	}))
	web := httptest.NewUnstartedServer(s.api)
	// Left to grow, a socket's buffer could take all of a stream that nobody reads.
	web.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		must(0, conn.(*net.TCPConn).SetWriteBuffer(128<<10))
		return ctx
	}
	web.Start()
	s.web = web
	s.stop = func() {
		web.CloseClientConnections()
		web.Close()
		must(0, h.Close())
	}
}

func (s *testServer) work() *testServer {
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() { must(0, s.api.options.Queue.Work(ctx, s.worker.Drive)) })
	stop := s.stop
	s.stop = func() {
		cancel()
		stop()
		working.Wait()
	}
	return s
}

func (s *testServer) owner() *owner { return s.api.owners[sha256.Sum256([]byte(s.token))] }

func (s *testServer) restart() *testServer {
	s.stop()
	s.start()
	return s
}

type client struct {
	*testing.T
	// web has a client of its own: closing any test's server closes connections of the default one.
	web   *httptest.Server
	token string
}

func (c client) as(owner string) client { return client{c.T, c.web, owner + "-token"} }

type object = map[string]any

type response struct {
	*http.Response
	body string
}

func (r response) run() (view runView) {
	must(0, json.Unmarshal([]byte(r.body), &view))
	return view
}

// open sends "METHOD /path", with a string as it is or any other body as JSON.
func (c client) open(route string, body any, headers ...string) *http.Response {
	text, isText := body.(string)
	if !isText && body != nil {
		text = string(must(json.Marshal(body)))
	}
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(c.Context(), method, c.web.URL+path, strings.NewReader(text)))
	request.Header.Set("Authorization", "Bearer "+c.token)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return must(c.web.Client().Do(request))
}

// want also holds every response to the OpenAPI document.
func (c client) want(status int, route string, body any, headers ...string) response {
	c.Helper()
	reply := c.open(route, body, headers...)
	defer reply.Body.Close()
	got := response{reply, string(must(io.ReadAll(reply.Body)))}
	if reply.StatusCode != status {
		c.Errorf("%s %.200v: got %d %.300s, want %d", route, body, reply.StatusCode, got.body, status)
	}
	checkDocumented(c.T, got)
	return got
}

func (c client) upload(requests ...string) string {
	var program struct{ Digest string }
	must(0, json.Unmarshal([]byte(c.want(201, "POST /v1/programs", loopOf(requests...)).body), &program))
	return program.Digest
}

// submit returns the path of a new run of this loop.
func (c client) submit(fields object, requests ...string) string {
	c.Helper()
	fields["prompt"], fields["program"] = "go", c.upload(requests...)
	return c.want(201, "POST /v1/runs", fields).Header.Get("Location")
}

func (c client) events(run string, headers ...string) (events []host.Event) {
	c.Helper()
	for line := range strings.Lines(c.want(200, "GET "+run+"/events", nil, headers...).body) {
		var event host.Event
		if data, ok := strings.CutPrefix(line, "data: "); ok && must(true, json.Unmarshal([]byte(data), &event)) && event.Seq > 0 {
			events = append(events, event)
		}
	}
	return events
}

// await returns a run once it has the status, or the error code.
func (c client) await(run, state string) runView {
	c.Helper()
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		reply := c.want(200, "GET "+run, nil)
		if view := reply.run(); string(view.Status) == state || view.Error != nil && view.Error.Code == state {
			return view
		} else if view.Status.Ended() || time.Since(began) > time.Minute {
			c.Fatalf("want %s, got %s", state, reply.body)
		}
	}
}

// readUntil reports whether a stream brings a line with this text.
func readUntil(stream io.Reader, text string) bool {
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			return true
		}
	}
	return false
}

func write(name string) script.Turn {
	return script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: `{"path":"` + name + `","content":"x"}`}}}
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

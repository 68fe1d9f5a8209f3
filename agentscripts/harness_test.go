package agentscripts_test

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

// shared is one host for all tests, so that each loop is compiled once.
var shared *host.Host

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "loops-test"))
	defer os.RemoveAll(dir)
	shared = must(host.Open(context.Background(), host.Options{StateDir: filepath.Join(dir, "state"), CacheDir: testcache.Dir(filepath.Join(dir, "cache"))}))
	m.Run()
	if err := shared.Close(); err != nil {
		log.Print(err)
	}
}

// A job is a task for a built-in loop, and the model that it talks to.
type job struct {
	*testing.T
	host.Task
	model func(*provider.Request) (script.Turn, error)

	mu       sync.Mutex
	requests []*provider.Request
}

func newJob(t *testing.T, loop string, turns ...script.Turn) *job {
	j := &job{T: t, Task: host.Task{
		Program: must(shared.Load(t.Context(), "builtin:"+loop)), Prompt: "THE-TASK",
		Settings: host.Settings{Workspace: t.TempDir(), Model: "m", Sandbox: host.Sandbox{Off: true}},
	}}
	j.Provider = recorder{j, script.New(turns...)}
	return j
}

// A recorder plays the job's model if it has one, and else its script.
type recorder struct {
	job    *job
	script *script.Provider
}

func (r recorder) Complete(ctx context.Context, request *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	r.job.mu.Lock()
	r.job.requests = append(r.job.requests, request)
	r.job.mu.Unlock()
	if r.job.model == nil {
		return r.script.Complete(ctx, request, nil)
	}
	turn, err := r.job.model(request)
	if err != nil {
		return nil, err
	}
	return script.New(turn).Complete(ctx, &provider.Request{}, nil)
}

func (j *job) start() *host.Run { return must(shared.Start(j.Context(), j.Task)) }

// run returns the last event, once it has seen that the run replays.
func (j *job) run() host.Event { return j.wait(j.start()) }

func (j *job) wait(run *host.Run) host.Event {
	j.Helper()
	last := must(run.Wait())
	if _, err := shared.Replay(j.Context(), must(shared.Recording(j.Context(), run.ID())), nil); err != nil {
		j.Errorf("replay: %v", err)
	}
	return last
}

func (j *job) fork(at host.Event) host.Event {
	return j.wait(must(shared.Fork(j.Context(), at.RunID, at.Seq, host.Resumption{Provider: j.Provider})))
}

// events returns the run's events of a type, or all of them for "".
func (j *job) events(last host.Event, only host.EventType) (events []host.Event) {
	for event, err := range shared.Events(j.Context(), last.RunID, 0) {
		if must(event, err).Type == only || only == "" {
			events = append(events, event)
		}
	}
	return events
}

// calls lists each call's name, with its error code if it failed.
func (j *job) calls(last host.Event) string {
	var calls []string
	for _, event := range j.events(last, "") {
		switch event.Type {
		case host.ToolCompleted:
			calls = append(calls, event.Name)
		case host.ToolFailed:
			calls = append(calls, event.Name+":"+event.Error.Code)
		}
	}
	return strings.Join(calls, " ")
}

func (j *job) write(name, content string) {
	path := filepath.Join(j.Settings.Workspace, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

func (j *job) lastShown() string { return shown(j.requests[len(j.requests)-1]) }

// shown is all that a model reads in a request.
func shown(request *provider.Request) string {
	var text strings.Builder
	text.WriteString(request.System)
	for _, tool := range request.Tools {
		text.WriteString(tool.Name + tool.Description + string(tool.Schema))
	}
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			text.WriteString("\n" + string(message.Role) + ": " + part.Name + part.Arguments + part.Text)
		}
	}
	return text.String()
}

// ending is the error's code, or else the value, or else the text.
func ending(last host.Event) string {
	switch {
	case last.Error != nil:
		return last.Error.Code
	case last.Value != nil:
		return string(last.Value)
	}
	return last.Text
}

func say(text string) script.Turn { return script.Turn{Text: text} }

// use is a turn of calls, each a name, a space and the arguments.
func use(calls ...string) (turn script.Turn) {
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		turn.Calls = append(turn.Calls, script.Call{Name: name, Arguments: arguments})
	}
	return turn
}

func put(path, content string) string {
	return "write_file " + string(must(json.Marshal(map[string]string{"path": path, "content": content})))
}

func get(path string) string { return `read_file {"path":"` + path + `"}` }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in …%s", part, text[max(len(text)-1500, 0):])
		}
	}
}

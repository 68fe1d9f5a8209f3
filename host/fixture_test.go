package host_test

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// shared holds the puppet and the compile cache, which all tests use.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared = os.Getenv("HOST_TEST_SHARED"); shared != "" {
		os.Exit(m.Run())
	}
	if shared, err = os.MkdirTemp("", "host-test"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(shared)
	os.Setenv("HOST_TEST_SHARED", shared) // for fuzz workers and other children
	build := exec.Command("go", "build", "-o", filepath.Join(shared, "puppet.wasm"), "./testdata/puppet")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	m.Run()
}

type fixture struct {
	testing.TB
	*host.Host
	options   host.Options
	workspace string
}

func open(t testing.TB, adjust ...func(*host.Options)) *fixture {
	f := &fixture{TB: t, workspace: t.TempDir(), options: host.Options{StateDir: t.TempDir(), CacheDir: testcache.Dir(filepath.Join(shared, "cache"))}}
	for _, change := range adjust {
		change(&f.options)
	}
	f.Host = must(host.Open(t.Context(), f.options))
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.workspace, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), 0o644))
}

// read returns "" for a file that is not there.
func (f *fixture) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(f.workspace, name))
	return string(content)
}

// task is a job for builtin:coding.
func (f *fixture) task(turns ...script.Turn) host.Task {
	return host.Task{Prompt: "do it", Provider: &model{Provider: script.New(turns...)}, Settings: host.Settings{Workspace: f.workspace, Model: "m"}}
}

// puppet is a job for the loop in testdata/puppet, which follows moves: a JSON array without its brackets.
func (f *fixture) puppet(moves string, turns ...script.Turn) host.Task {
	task := f.task(turns...)
	task.Program = must(f.Load(f.Context(), filepath.Join(shared, "puppet.wasm")))
	task.Input = json.RawMessage("[" + moves + "]")
	return task
}

func (f *fixture) run(task host.Task) story {
	f.Helper()
	return f.follow(must(f.Start(f.Context(), task)), nil)
}

// follow reads a run to its end, and checks what must hold for every run.
func (f *fixture) follow(run *host.Run, watch func(host.Event)) story {
	f.Helper()
	var shown story
	for event, err := range run.Events(context.Background()) {
		must(0, err)
		if event.Seq != 0 {
			shown = append(shown, event)
		}
		if watch != nil {
			watch(event)
		}
	}
	last := must(run.Wait())
	stored := f.stored(run.ID())
	if !reflect.DeepEqual(last, shown.last()) || string(must(json.Marshal(stored[len(stored)-len(shown):]))) != string(must(json.Marshal(shown))) {
		f.Fatalf("the journal differs from what was shown:\n%v\n%v", stored.types(), shown.types())
	}
	stored.check(f)
	return stored
}

func (f *fixture) stored(id string) (events story) {
	for event, err := range f.Events(context.Background(), id, 0) {
		events = append(events, must(event, err))
	}
	return events
}

// A story is the journaled events of a run.
type story []host.Event

func (s story) last() host.Event { return s[len(s)-1] }

func (s story) of(eventType host.EventType) story {
	return slices.DeleteFunc(slices.Clone(s), func(e host.Event) bool { return e.Type != eventType })
}

func (s story) types() (types []string) {
	for _, event := range s {
		types = append(types, string(event.Type))
	}
	return types
}

// ending is the last event's error code, or "completed".
func (s story) ending() string {
	if s.last().Error == nil {
		return "completed"
	}
	return s.last().Error.Code
}

// failures lists the codes of the failed calls.
func (s story) failures() string {
	var codes []string
	for _, event := range s.of(host.ToolFailed) {
		codes = append(codes, event.Error.Code)
	}
	return strings.Join(codes, " ")
}

// replies are what the puppet was told.
func (s story) replies() (replies []map[string]any) {
	if s.last().Error != nil {
		panic(s.last().Error)
	}
	must(0, json.Unmarshal(s.last().Value, &replies))
	return replies
}

func (s story) check(t testing.TB) {
	t.Helper()
	unanswered := map[string]bool{}
	for i, event := range s {
		if event.Seq != int64(i+1) || event.Type.Terminal() && i != len(s)-1 {
			t.Fatalf("event %d is %s with seq %d", i+1, event.Type, event.Seq)
		}
		switch event.Type {
		case host.ModelCompleted:
			for _, call := range event.Message.ToolCalls() {
				unanswered[call.CallID] = true
			}
		case host.ToolRequested:
			unanswered[event.CallID] = true
		case host.ToolCompleted, host.ToolFailed:
			if !unanswered[event.CallID] {
				t.Fatalf("event %d answers no open call", event.Seq)
			}
			delete(unanswered, event.CallID)
		}
	}
	if s.last().Type.Terminal() && len(unanswered) > 0 {
		t.Fatalf("calls without a result: %v", unanswered)
	}
}

// model records what a provider is asked, and refuses a malformed conversation.
type model struct {
	provider.Provider
	mu       sync.Mutex
	requests []*provider.Request
}

func (m *model) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	m.mu.Lock()
	m.requests = append(m.requests, request)
	m.mu.Unlock()
	var waiting []string
	for _, message := range append(request.Messages, &provider.Message{}) {
		if message.Role == provider.Tool {
			at := slices.Index(waiting, message.Parts[0].CallID)
			if at < 0 || message.Text() == "" {
				return nil, &provider.Error{Kind: provider.Script, Message: "a result is stray or empty"}
			}
			waiting = slices.Delete(waiting, at, at+1)
		} else if len(waiting) > 0 {
			return nil, &provider.Error{Kind: provider.Script, Message: "a call has no result"}
		}
		for _, call := range message.ToolCalls() {
			waiting = append(waiting, call.CallID)
		}
	}
	return m.Provider.Complete(ctx, request, stream)
}

func requestsOf(task host.Task) []*provider.Request { return task.Provider.(*model).requests }

type providerFunc func(context.Context, *provider.Request) (*provider.Response, error)

func (f providerFunc) Complete(ctx context.Context, request *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	return f(ctx, request)
}

func say(text string) script.Turn { return script.Turn{Text: text} }

// use is a turn of calls, given as pairs of name and arguments.
func use(pairs ...string) (turn script.Turn) {
	for pair := range slices.Chunk(pairs, 2) {
		turn.Calls = append(turn.Calls, script.Call{Name: pair[0], Arguments: pair[1]})
	}
	return turn
}

func shell(line string) string {
	return `{"argv":["sh","-c",` + string(must(json.Marshal(line))) + `]}`
}

func custom(name string, run func(context.Context) tool.Result) tool.Tool {
	return tool.Tool{
		Spec:    tool.Spec{Name: name, Schema: json.RawMessage(`{"type":"object"}`)},
		Prepare: func(context.Context, tool.Call) (*tool.Action, error) { return &tool.Action{Run: run}, nil },
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%.2000q does not contain %q", text, part)
	}
}

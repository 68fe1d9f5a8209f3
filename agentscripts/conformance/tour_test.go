package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

const (
	prompt = `héllo, 世界 🌍 "quoted" \n {a:[1,2]} %s`
	// awkward holds every kind of character that JSON escapes or that takes two UTF-16 units.
	awkward = prompt + "\x00\x01\b\f\n\r\t\x1f\x7f/<&>\u2028\ufeff\U0010ffff\\"
)

func largeText() string { return strings.Repeat(awkward+strings.Repeat("pläin ", 150), 1100) }

func tourWorkspace(t *testing.T) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "AGENTS.md"), "Be brïef.")
	write(t, filepath.Join(dir, "sub", "AGENTS.md"), "Be bräve.")
	write(t, filepath.Join(dir, "skills", "knit", "SKILL.md"), "Knit one.")
	return dir
}

func tourReplies() []modeltest.Reply {
	echo := encode(map[string]string{"text": awkward})
	return []modeltest.Reply{
		modeltest.Stream(
			modeltest.Text(prompt),
			modeltest.CallDelta(0, "one", "echo", echo),
			modeltest.CallDelta(1, "two", "echo", echo),
			modeltest.CallDelta(2, "three", "write_file", encode(map[string]string{"path": "sub/out.txt", "content": prompt})),
			modeltest.Finish("tool_calls"), modeltest.Usage(5000, 20), modeltest.Done),
		modeltest.Stream(modeltest.Text("Here:\n```json\n"+echo+"\n```"), modeltest.Finish("stop"), modeltest.Usage(400_000, 20), modeltest.Done),
		modeltest.Call("submit", map[string]string{"summary": "child: " + prompt}),
	}
}

func (a *author) takeTour(t *testing.T) {
	workspace, model := tourWorkspace(t), modeltest.Serve(t, tourReplies()...)
	checkTour(t, events(t, finish(t, a.run(t, workspace, model, map[string]any{"text": largeText()}), 0)))
	checkRequests(t, model.Requests())
	out := filepath.Join(workspace, "sub", "out.txt")
	if written, err := os.ReadFile(out); string(written) != prompt {
		t.Errorf("out.txt holds %q, %v", written, err)
	}

	write(t, out, "since changed")
	a.succeed(t, "replay", "last")
	checkNotRepeated(t, out, model, 3)
}

func (a *author) resumeTour(t *testing.T) {
	workspace, model := tourWorkspace(t), modeltest.Serve(t, slices.Insert(tourReplies(), 1, modeltest.Hang())...)
	run := a.run(t, workspace, model, map[string]any{"text": largeText()})
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	model.Await(2)
	if err := run.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = run.Wait() // it was killed

	out := filepath.Join(workspace, "sub", "out.txt")
	write(t, out, "since changed")
	a.succeed(t, "resume", "last")
	checkTour(t, events(t, a.succeed(t, "show", "last", "--json")))
	checkNotRepeated(t, out, model, 4)
}

func checkNotRepeated(t *testing.T, out string, model *modeltest.Server, requests int) {
	t.Helper()
	if written, _ := os.ReadFile(out); string(written) != "since changed" || len(model.Requests()) != requests {
		t.Errorf("an effect was repeated: out.txt holds %q after %d model requests", written, len(model.Requests()))
	}
}

// checkTour compares what the loop saw through its SDK with what happened.
func checkTour(t *testing.T, all []event) {
	t.Helper()
	echo := map[string]string{"text": awkward}
	want := [][]any{
		{"context", prompt, "Be brïef.", "usual", "knit", "read_file", true, 20, "workspace", "none"},
		{"answer", prompt, "tool_calls", "echo", echo, 5000, 20},
		{"instructions", true, "sub/AGENTS.md", "Be bräve.", 0},
		{"dispatched", "write_file", true, map[string]any{"path": "sub/out.txt", "bytes": len(prompt)}},
		{"called", false, "not_found"},
		{"thread", "short", "assistant", true, 3, true},
		{"schema", echo, true},
		{"child", "a1", "child: " + prompt, 1},
		{"rest", "", "not_found"},
	}
	checkEmitted(t, all, want)
	if last := all[len(all)-1]; last.Text != largeText() || encode(last.Value) != encode(echo) {
		t.Errorf("the run ended with %d bytes of %d, from %.200q, and the value %s", len(last.Text), len(largeText()), last.Text, encode(last.Value))
	}
}

// checkEmitted takes each wanted event as its name and then its values.
func checkEmitted(t *testing.T, all []event, want [][]any) {
	t.Helper()
	emitted := emittedIn(all)
	if len(emitted) != len(want) {
		t.Fatalf("the loop emitted %d events, want %d: %v", len(emitted), len(want), emitted)
	}
	for i, got := range emitted {
		if got.Name != want[i][0] || encode(got.Value) != encode(want[i][1:]) {
			t.Errorf("got %s %s, want %s %s", got.Name, encode(got.Value), want[i][0], encode(want[i][1:]))
		}
	}
}

func emittedIn(all []event) []event {
	return slices.DeleteFunc(slices.Clone(all), func(e event) bool { return e.Type != "guest.event" })
}

// checkRequests looks for the loop's options in what reached the model.
func checkRequests(t *testing.T, requests []*modeltest.Request) {
	t.Helper()
	if len(requests) != 3 {
		t.Fatalf("the model got %d requests, want 3", len(requests))
	}
	first, side, child := requests[0], requests[1], requests[2]
	for what, c := range map[string]struct{ got, want any }{
		"model":           {first.Model, "other"},
		"system":          {first.Messages[0].Content, prompt},
		"tools":           {toolNames(first), []string{"write_file", "echo"}},
		"description":     {first.Tools[len(first.Tools)-1].Function.Description, "Say it back"},
		"temperature":     {string(first.Fields["temperature"]), "0"},
		"top_p":           {string(first.Fields["top_p"]), "0.25"},
		"effort":          {string(first.Fields["reasoning_effort"]), `"low"`},
		"output tokens":   {string(first.Fields["max_tokens"]) + string(first.Fields["max_completion_tokens"]), "100"},
		"default model":   {side.Model, "usual"},
		"no temperature":  {string(side.Fields["temperature"]), ""},
		"no tools":        {len(side.Tools), 0},
		"schema":          {strings.Contains(string(side.Fields["response_format"]), `"required":["text"]`), true},
		"the large text":  {side.Messages[len(side.Messages)-1].Content == largeText(), true},
		"a child's tools": {toolNames(child), []string{"read_file", "submit"}},
	} {
		if encode(c.got) != encode(c.want) {
			t.Errorf("%s: got %.300s, want %s", what, encode(c.got), encode(c.want))
		}
	}
}

func toolNames(request *modeltest.Request) (names []string) {
	for _, tool := range request.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

func (a *author) fail(t *testing.T) {
	all := events(t, finish(t, a.run(t, t.TempDir(), modeltest.Serve(t), map[string]any{"end": "fail"}), 1))
	if failure := all[len(all)-1].Error; failure.Code != "gave_up" || failure.Message != prompt {
		t.Errorf("the run failed with %+v", failure)
	}
}

func (a *author) panic(t *testing.T) {
	all := events(t, finish(t, a.run(t, t.TempDir(), modeltest.Serve(t), map[string]any{"end": "panic"}), 1))
	if !slices.ContainsFunc(all, func(e event) bool { return strings.Contains(e.Text+e.Error.Message, prompt) && e.Type != "run.started" }) {
		t.Errorf("the panic's message is in none of %+v", all)
	}
}

package display

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func delta(text string) host.Event {
	return host.Event{Type: host.ModelDelta, Thread: mainThread, Text: text}
}

func said(text string) host.Event {
	return host.Event{Type: host.ModelCompleted, Thread: mainThread, Message: provider.NewText(provider.Assistant, text)}
}

func completed(text string) host.Event { return host.Event{Type: host.RunCompleted, Text: text} }

func call(name, arguments string) []host.Event {
	return []host.Event{
		{Type: host.ToolRequested, Thread: mainThread, CallID: "c", Name: name, Arguments: arguments},
		{Type: host.ToolStarted, Thread: mainThread, CallID: "c", Name: name},
	}
}

func splice(seq int64) host.Event {
	return host.Event{Type: host.ThreadSpliced, Thread: mainThread, Seq: seq}
}

func render(mode Mode, events ...host.Event) string {
	var out strings.Builder
	transcript := NewTranscript(NewScreen(&out), mode)
	for _, event := range events {
		transcript.Show(event)
	}
	return out.String()
}

func TestTranscript(t *testing.T) {
	retry := host.Event{Type: host.ModelRetrying, Thread: mainThread, WaitMS: 1500, Error: &host.Error{Message: "overloaded"}}
	thought := host.Event{Type: host.ModelDelta, Thread: mainThread, Text: "hmm", Reasoning: true}
	aside := said("summary")
	aside.Thread = "side"
	edit := host.Event{Type: host.ToolStarted, Thread: mainThread, Name: "patch", Summary: "a.go",
		Diff: "--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-old\n+new\n"}

	for name, test := range map[string]struct {
		mode   Mode
		events []host.Event
		want   string
	}{
		"a streamed answer appears once":   {Stream, []host.Event{delta("he"), delta("llo"), said("hello"), completed("hello")}, "hello\n"},
		"lost last deltas are made good":   {Stream, []host.Event{delta("he"), said("hello")}, "hello\n"},
		"a gap in the deltas starts again": {Stream, []host.Event{delta("he"), delta("o"), said("hello")}, "heo\nhello\n"},
		"a retry voids what came before":   {Stream, []host.Event{delta("he"), retry, delta("hi"), said("hi")}, "he\nretrying in 1.5s: overloaded\nhi\n"},
		"reasoning has its own line":       {Stream, []host.Event{thought, delta("hi"), said("hi")}, "hmm\nhi\n"},
		"a loop's own answer is shown":     {Stream, []host.Event{said("hi"), completed("bye")}, "hi\nbye\n"},
		"a value is the answer":            {Stream, []host.Event{{Type: host.RunCompleted, Value: json.RawMessage(`[1]`)}}, "[1]\n"},
		"side threads are not shown":       {Stream, []host.Event{aside}, ""},
		"progress leaves the answer out":   {Progress, []host.Event{delta("hi"), said("hi"), completed("hi")}, ""},
		"progress shows other text":        {Progress, []host.Event{said("hi"), {Type: host.ModelRequested}, said("bye"), completed("bye")}, "hi\n"},
		"an edit shows its diff":           {Progress, []host.Event{edit}, "• patch a.go\n    --- a/a.go\n    +++ b/a.go\n    @@ -1 +1 @@\n    -old\n    +new\n"},
		"a plan is shown as a list":        {Progress, call("plan", `{"text":"[x] read\n[ ] fix"}`), "• plan\n    [x] read\n    [ ] fix\n"},
		"arguments stand in for a summary": {Progress, call("memory", `{"text":"a\nb","n":1}`), "• memory n: 1, text: a b\n"},
		"a fallback is named":              {Progress, []host.Event{{Type: host.ModelRequested, Model: "a"}, {Type: host.ModelRetrying, Model: "b", Error: retry.Error}}, "falling back to b: overloaded\n"},
		"a compaction is one line":         {Progress, []host.Event{splice(7), splice(8)}, "compacted the conversation\n"},
		"any event can warn":               {Progress, []host.Event{{Type: host.RunCompleted, Warnings: []string{"cut"}}}, "warning: cut\n"},
		"a loop's own call says so":        {Progress, []host.Event{{Type: host.ToolStarted, Name: "read_file", Summary: "a"}}, "• read_file (loop) a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := render(test.mode, test.events...); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheClosingLineHasTokensTimeAndID(t *testing.T) {
	var out strings.Builder
	transcript := NewTranscript(NewScreen(&out), Progress)
	start := time.Now()
	transcript.Show(host.Event{Type: host.RunStarted, Time: start})
	transcript.Close(host.Event{
		Type: host.RunFailed, RunID: "r1", Time: start.Add(2340 * time.Millisecond), Turns: 3, ToolCalls: 1,
		Usage: &provider.Usage{InputTokens: 12000, OutputTokens: 7}, Error: &host.Error{Code: "max_turns", Message: "3 turns are used"},
	})
	want := "max_turns: 3 turns are used\nfailed · 3 turns · 1 tool call · 12,000 tokens in, 7 out · 2.3s · run r1\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestNoFieldOfAnEventReachesTheScreenActive(t *testing.T) {
	event := host.Event{
		Thread: mainThread, Name: hostile, Prompt: hostile, Model: hostile, Summary: hostile, Diff: hostile, Text: hostile,
		Agent: hostile, Child: hostile, Warnings: []string{hostile}, Value: json.RawMessage(hostile), Message: provider.NewText(provider.Assistant, hostile),
		Settings: &host.Settings{Model: hostile, Workspace: hostile}, Error: &host.Error{Code: hostile, Message: hostile},
		Result: &tool.Result{OK: true, Content: hostile, Artifacts: []string{hostile}, Data: map[string]any{"exit_code": 0}},
	}
	for _, mode := range []Mode{Progress, Stream, Review, Chat} {
		var out strings.Builder
		transcript := NewTranscript(NewScreen(&out), mode)
		for _, event.Type = range []host.EventType{
			host.RunStarted, host.ModelDelta, host.ModelRetrying, host.ModelCompleted, host.ToolStarted, host.ToolOutput,
			host.ToolFailed, host.AgentSpawned, host.AgentCompleted, host.ApprovalRequested, host.GuestLog, host.GuestEvent, host.RunCompleted, host.RunFailed,
		} {
			transcript.Show(event)
		}
		transcript.Close(event)
		assertInert(t, out.String())
		if !strings.Contains(out.String(), "gnp.exe") {
			t.Errorf("mode %d showed nothing: %q", mode, out.String())
		}
	}
}

func TestTheSpinnerComesOnlyWithALongWaitAndLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		screen := &Screen{out: &out, styled: true}
		after := func(wait time.Duration) string {
			time.Sleep(wait)
			synctest.Wait()
			screen.mu.Lock()
			defer screen.mu.Unlock()
			return out.String()
		}
		screen.Wait("compiling")
		if got := after(spinnerDelay / 2); got != "" {
			t.Errorf("a short wait drew %q", got)
		}
		if got := after(2 * time.Second); !strings.Contains(got, "compiling 2s") {
			t.Errorf("a long wait drew %q", got)
		}
		screen.Rest()
		if got := after(time.Second); !strings.HasSuffix(got, eraseLine) {
			t.Errorf("the spinner was left: %q", got)
		}
	})
}

func TestACommandIsShownAsItWasWritten(t *testing.T) {
	got := render(Stream, host.Event{Type: host.ToolStarted, Thread: mainThread, Name: "terminal", Summary: "echo 'a  b'\nrm c"})
	if want := "• terminal echo 'a  b'\n    | rm c\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package host_test

import (
	"context"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestOutputComesWhileACommandRuns(t *testing.T) {
	f := open(t)
	task := f.task(use("terminal", shell(`echo first; printf 'is hunter2-'; until [ -e seen ]; do sleep 0.01; done; echo 'hunter2-99 ok'`)),
		use("terminal", shell(`seq 200000`)), say("done"))
	task.Settings.Sandbox.Off, task.Secrets, task.ToolDeltas = true, []string{"hunter2-hunter2-99"}, true
	var texts []string
	f.follow(must(f.Start(t.Context(), task)), func(event host.Event) {
		switch event.Type {
		case host.ToolStarted:
			texts = append(texts, "")
		case host.ToolDelta:
			if texts[len(texts)-1] += event.Text; len(event.Text) > 9<<10 || event.Seq != 0 || event.CallID == "" {
				t.Errorf("a delta of %d bytes, with seq %d and call %q", len(event.Text), event.Seq, event.CallID)
			}
			f.write("seen", "")
		}
	})
	if !strings.HasPrefix(texts[0], "first\nis ") || strings.Contains(texts[0], "hunter2") || !strings.HasSuffix(texts[0], " ok\n") {
		t.Errorf("shown: %q", texts[0])
	}
	contains(t, texts[1], "\n199999\n200000\n")
}

func TestAnUnfinishedLineIsShownWithoutHalfASecret(t *testing.T) {
	f := open(t)
	task := f.task(use("terminal", shell(`printf 'at 10\rat 50 with hunter2-'; until [ -e seen ]; do sleep 0.01; done; echo hunter2-99`)), say("done"))
	task.Settings.Sandbox.Off, task.Secrets, task.ToolDeltas = true, []string{"hunter2-hunter2-99"}, true
	var last host.Event
	f.follow(must(f.Start(t.Context(), task)), func(event host.Event) {
		if event.Type == host.ToolDelta {
			last = event
			equal(t, strings.Contains(event.Text+event.Unfinished, "hunter2"), false)
			if strings.HasPrefix(event.Unfinished, "at 50 with") {
				f.write("seen", "")
			}
		}
	})
	contains(t, last.Text, "at 50 with [REDACTED")
	equal(t, last.Unfinished, "")
}

func TestARefusalCarriesItsReason(t *testing.T) {
	for _, live := range []bool{true, false} {
		f := open(t)
		task := f.task(use("write_file", `{"path":"a","content":"1"}`), say("done"))
		task.Settings.Policy.Mode, task.Secrets = tool.AskMode, []string{"hunter2-hunter2-99"}
		refusal := host.RefuseBecause(" call it b, not hunter2-hunter2-99\n")
		if live {
			task.Approver = func(context.Context, host.Event) (host.Decision, error) { return refusal, nil }
		}
		events := f.run(task)
		if !live {
			events = f.follow(must(f.Resume(t.Context(), events[0].RunID, host.Resumption{Provider: task.Provider, Secrets: task.Secrets, Decision: refusal})), nil)
		}
		decided, told := events.of(host.ApprovalDecided)[0], requestsOf(task)[1].Messages[2].Text()
		equal(t, decided.Decision, host.Refuse)
		equal(t, f.read("a"), "")
		contains(t, decided.Reason, "call it b, not ")
		contains(t, told, decided.Reason)
		equal(t, strings.Contains(told, "hunter2"), false)
	}
}

func TestEventsSayHowFullTheWindowIs(t *testing.T) {
	f := open(t)
	f.write("a", strings.Repeat("some words\n", 1000))
	task := f.task(use("read_file", `{"path":"a"}`), say("done"))
	task.Settings.ContextWindow = 100_000
	events := f.run(task)
	answers := events.of(host.ModelCompleted)
	if before, after := answers[0].Context, answers[1].Context; after.Window != 100_000 || after.Tokens < before.Tokens+2000 {
		t.Errorf("%+v, and then %+v", before, after)
	}
	equal(t, events.last().Context, answers[1].Context)
}

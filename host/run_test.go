package host_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

const writeA = `{"path":"a","content":"x"}`

func TestTheCodingLoopRunsToolsUntilTheModelAnswers(t *testing.T) {
	f := open(t)
	f.write("AGENTS.md", "\ufeffUse tabs.\r\n")
	f.write("CLAUDE.md", "Use spaces.")
	const spaced = "{ \"path\" : \"a\",\n\"content\":\"\\u0078\" }"
	task := f.task(use("write_file", spaced), say("done"))
	events := f.run(task)

	equal(t, strings.Join(events.types(), " "), "run.started model.requested model.completed "+
		"tool.requested tool.started tool.output tool.completed model.requested model.completed run.completed")
	equal(t, []any{events.last().Text, events.last().Turns, events.last().ToolCalls, f.read("a")}, []any{"done", 2, 1, "x"})
	second := requestsOf(task)[1]
	equal(t, second.Messages[1].ToolCalls()[0].Arguments, spaced)
	equal(t, []int{strings.Count(second.System, "Use tabs.\n"), strings.Count(second.System, "Use spaces")}, []int{1, 0})
}

func TestInstructionsThatCannotBeReadEarnAWarning(t *testing.T) {
	f := open(t)
	f.write("AGENTS.md/inside", "")
	f.write("CLAUDE.md", "Use spaces.")
	task := f.task(say("done"))
	contains(t, strings.Join(f.run(task)[0].Warnings, ""), "AGENTS.md is not used")
	contains(t, requestsOf(task)[0].System, "Use spaces.")
}

func TestBadCallsAreRefusedBeforeAnyEffect(t *testing.T) {
	f := open(t)
	cut := use("write_file", writeA)
	cut.StopReason = provider.StopLength
	events := f.run(f.task(use("write_file", `{"path":"a","content":7}`, "nope", `{}`, "write_file", `{"path":"a"`, "read_file", ""), cut, say("done")))
	equal(t, events.failures(), "invalid_arguments unknown_tool invalid_arguments invalid_arguments invalid_arguments")
	equal(t, []any{len(events.of(host.ToolStarted)), f.read("a"), events.ending()}, []any{0, "", "completed"})
}

func TestBudgetsAddUpOverTheRun(t *testing.T) {
	f := open(t)
	two := use("search_files", `{"pattern":"a"}`, "search_files", `{"pattern":"b"}`)
	task := f.task(two, two, two)
	task.Settings.Limits.MaxTurns = 2
	equal(t, f.run(task).ending(), "max_turns")
	equal(t, len(requestsOf(task)), 2)

	task.Settings.Limits = host.Limits{MaxToolCalls: 3}
	events := f.run(task)
	equal(t, []any{events.ending(), events.failures(), events.last().ToolCalls}, []any{"max_tool_calls", "not_executed", 3})
}

func TestEveryWayOutAnswersTheOpenCalls(t *testing.T) {
	f := open(t)
	for stunt, want := range map[string]string{
		`"print last words", "panic oh no"`: "guest_trap",
		`"exit 3"`:                          "guest_trap",
		`"exit 0"`:                          "completed",
		`"spin"`:                            "guest_time",
		`{"op":"run.finish","error":{"code":"mine","message":"no"}}`: "mine",
		`{"op":"run.finish","error":{"code":"cancelled"}}`:           "guest_error",
		`{"op":"run.finish","error":"just words"}`:                   "guest_error",
	} {
		task := f.puppet(`{"op":"provider.call"},`+stunt, use("write_file", writeA))
		if want == "guest_time" { // a stalled machine would charge the others too
			task.Settings.Limits.MaxGuestTime = time.Second
		}
		events := f.run(task)
		equal(t, []string{events.ending(), events.failures(), f.read("a")}, []string{want, "not_executed", ""})
		if strings.Contains(stunt, "panic") {
			contains(t, events.last().Error.Message, "oh no")
			contains(t, events.of(host.GuestLog)[0].Text, "last words")
		}
	}
}

func TestStopReachesWhateverTheRunIsDoing(t *testing.T) {
	f := open(t)
	hung := f.task()
	hung.Provider = providerFunc(func(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	waiting := f.task()
	waiting.Provider = providerFunc(func(context.Context, *provider.Request) (*provider.Response, error) {
		return nil, &provider.Error{Kind: provider.RateLimit, RetryAfter: time.Minute}
	})
	deaf := f.task(use("deaf", "{}"))
	deaf.Tools = []tool.Tool{custom("deaf", func(context.Context) tool.Result { <-t.Context().Done(); return tool.Result{} })}
	const mark = `{"op":"event.emit","name":"mark"},`
	for _, c := range []struct {
		task     host.Task
		at       host.EventType
		failures string
	}{
		{hung, host.ModelRequested, ""},
		{waiting, host.ModelRetrying, ""},
		{f.puppet(mark + `"spin"`), host.GuestEvent, ""},
		{neverSuspending(f.puppet(mark + `"sleep 1h"`)), host.GuestEvent, ""},
		{f.task(use("terminal", shell("sleep 100"), "write_file", writeA)), host.ToolStarted, "interrupted not_executed"},
		{deaf, host.ToolStarted, "interrupted"},
	} {
		run := must(f.Start(t.Context(), c.task))
		events := f.follow(run, func(event host.Event) {
			if event.Type == c.at {
				time.AfterFunc(50*time.Millisecond, run.Stop)
			}
		})
		equal(t, []any{events.last().Type, events.failures()}, []any{host.RunCancelled, c.failures})
	}
}

func TestTheDeadlineEndsTheRunButACallsTimeoutDoesNot(t *testing.T) {
	f := open(t)
	events := f.run(f.task(use("terminal", `{"argv":["sleep","100"],"timeout_ms":50}`), say("done")))
	equal(t, []string{events.ending(), events.failures()}, []string{"completed", "timeout"})

	task := f.task(use("terminal", shell("sleep 100")))
	task.Settings.Limits.Timeout = 200 * time.Millisecond
	equal(t, f.run(task).ending(), "deadline")
}

func TestARetryRepeatsNoEffect(t *testing.T) {
	f := open(t)
	task, failed := f.task(), false
	played := script.New(use("terminal", shell("echo once >> log")), say("done"))
	task.Provider = providerFunc(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		if request.Turn == 1 && !failed {
			failed = true
			return nil, &provider.Error{Kind: provider.Overloaded}
		}
		return played.Complete(ctx, request, func(provider.Delta) {})
	})
	events := f.run(task)
	equal(t, []any{len(events.of(host.ModelRetrying)), events.last().Turns, f.read("log")}, []any{1, 2, "once\n"})
}

func TestWhatRetryingCannotMendSuspendsUnlessTheLoopDecides(t *testing.T) {
	f := open(t)
	refused := script.Turn{Error: provider.Auth, Text: "bad key"}
	events := f.run(f.task(refused))
	equal(t, []any{events.last().Type, events.ending()}, []any{host.RunSuspended, "auth"})
	equal(t, f.run(f.puppet(`{"op":"provider.call","retries":0}`, refused)).replies()[0]["ok"], any(false))
	equal(t, f.run(f.puppet(`{"op":"provider.call"},"exit 0"`, script.Turn{Error: provider.ContextOverflow})).ending(), "context_overflow")
	equal(t, f.run(f.puppet(`{"op":"provider.call","temprature":0},"exit 0"`)).ending(), "invalid_request")
}

func TestMissingAndRepeatedCallIDsAreRepaired(t *testing.T) {
	f := open(t)
	task := f.task()
	task.Provider = &model{Provider: providerFunc(func(_ context.Context, request *provider.Request) (*provider.Response, error) {
		message := provider.NewText(provider.Assistant, "done")
		for _, id := range []string{"same", "same", ""}[:3*(1-request.Turn/2)] {
			message.Parts = append(message.Parts, provider.Part{Kind: provider.ToolCall, CallID: id, Name: "nope"})
		}
		return &provider.Response{Message: message}, nil
	})}
	ids := map[string]bool{}
	for _, event := range f.run(task).of(host.ToolFailed) {
		ids[event.CallID] = true
	}
	equal(t, []any{len(ids), ids[""], ids["same"]}, []any{6, false, true})
}

func TestAnyToolsResultIsMadeSafe(t *testing.T) {
	f := open(t)
	long := strings.Repeat("line\n", 20_000)
	task := f.task(use("long", "", "panics", "", "silent", ""), say("done"))
	task.Tools = []tool.Tool{
		custom("long", func(context.Context) tool.Result { return tool.Success(long) }),
		custom("panics", func(context.Context) tool.Result { panic("oops") }),
		custom("silent", func(context.Context) tool.Result { return tool.Success("") }),
	}
	events := f.run(task)
	equal(t, []string{events.ending(), events.failures()}, []string{"completed", "tool_error"})

	id, result := events[0].RunID, events.of(host.ToolOutput)[0].Result
	equal(t, len(result.Content) <= 32<<10, true)
	whole := must(f.Artifact(t.Context(), id, result.Artifacts[0]))
	equal(t, string(must(io.ReadAll(whole))) == long, true)
	whole.Close()

	_, err := f.Artifact(t.Context(), f.run(f.task(say("other")))[0].RunID, result.Artifacts[0])
	equal(t, errors.Is(err, artifacts.ErrNotFound), true)
	must(0, f.Remove(t.Context(), id))
	equal(t, len(must(must(artifacts.Open(f.options.StateDir+"/artifacts", artifacts.Quotas{})).Owners())), 0)
}

// failingStore fails the append that holds one tool.started, counted from 1.
type failingStore struct {
	journal.Store
	left atomic.Int64
}

func (s *failingStore) Append(ctx context.Context, lease journal.Lease, batch journal.Batch) error {
	for _, record := range batch.Records {
		if strings.Contains(string(record.Event), `"tool.started"`) && s.left.Add(-1) == 0 {
			return errors.New("disk full")
		}
	}
	return s.Store.Append(ctx, lease, batch)
}

func TestAFailedWriteStopsTheRunBeforeTheEffect(t *testing.T) {
	store := &failingStore{Store: must(sqlite.Open(t.Context(), t.TempDir()))}
	store.left.Store(1)
	f := open(t, func(options *host.Options) { options.Store = store })
	run := must(f.Start(t.Context(), f.task(use("write_file", writeA), say("done"))))
	var last host.Event
	for event := range run.Events(t.Context()) {
		if event.Seq > 0 {
			last = event
		}
	}
	_, err := run.Wait()
	contains(t, err.Error(), "disk full")
	equal(t, []any{f.read("a"), last.Seq, last.Type.Terminal()}, []any{"", f.stored(run.ID()).last().Seq, false})
	equal(t, must(f.Info(t.Context(), run.ID())).Crashed, true)
}

func TestALateReaderMissesNoEvent(t *testing.T) {
	f := open(t)
	run := must(f.Start(t.Context(), f.puppet(strings.Repeat(`{"op":"event.emit","name":"tick"},`, 3000)+`"exit 0"`)))
	must(run.Wait())
	count := 0
	f.follow(run, func(host.Event) { count++ })
	equal(t, count >= 3002 && count == len(f.stored(run.ID())), true)
}

func TestCloseSuspendsLiveRuns(t *testing.T) {
	f := open(t)
	run := must(f.Start(t.Context(), neverSuspending(f.puppet(`"sleep 1h"`))))
	must(0, f.Close())
	equal(t, must(run.Wait()).Error.Code, host.CodeShutdown)
	_, err := f.Start(t.Context(), f.task())
	equal(t, err, host.ErrClosed)
}

func TestAnIDIsFoundThoughItStartsAnother(t *testing.T) {
	f := open(t)
	for _, id := range []string{"job1", "job10"} {
		task := f.task()
		task.ID = id
		must(service.Of(f.Host).Submit(t.Context(), task))
	}
	equal(t, must(f.Find(t.Context(), "job1")), "job1")
	_, err := f.Find(t.Context(), "job")
	contains(t, err.Error(), "give more of the id")
}

func TestALoopThatReturnsOnAnUnfinishedAnswerDoesNotComplete(t *testing.T) {
	f := open(t)
	f.write("a", "x")
	cut := script.Turn{Text: "Half", StopReason: provider.StopLength}
	for _, c := range []struct {
		answer     script.Turn
		then, want string
	}{
		{cut, `"exit 0"`, "incomplete"},
		{say(`<tool_call>{"name":"read_file"}</tool_call>`), `"exit 0"`, "incomplete"},
		{script.Turn{Text: "No.", StopReason: provider.StopRefusal}, `"exit 0"`, "refusal"},
		{cut, `{"op":"run.finish","text":"Half"}`, "completed"},
		{cut, `{"op":"tool.call","name":"read_file","arguments":{"path":"a"}},"exit 0"`, "completed"},
	} {
		equal(t, f.run(f.puppet(`{"op":"provider.call"},`+c.then, c.answer)).ending(), c.want)
	}
}

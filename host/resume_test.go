package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

func again(task host.Task) host.Resumption {
	return host.Resumption{Provider: task.Provider, Tools: task.Tools}
}

func (f *fixture) resume(id string, with host.Resumption) story {
	f.Helper()
	return f.follow(must(f.Resume(f.Context(), id, with)), nil)
}

// counter is a tool with an effect.
func counter(count *int) tool.Tool {
	return custom("count", func(context.Context) tool.Result { *count++; return tool.Success("counted") })
}

func TestAForkAtAnyEventRepeatsNothingBeforeIt(t *testing.T) {
	f := open(t)
	effects := 0
	task := f.puppet(`"dice", "print one", {"op":"provider.call"}, {"op":"tool.dispatch"}, {"op":"thread.read"},
		{"op":"tool.call","name":"count"}, {"op":"thread.append","messages":[{"role":"user","text":"more"}]}, "print two", {"op":"provider.call"}`,
		use("count", "{}", "search_files", `{"pattern":"a"}`, "search_files", `{"pattern":"b"}`, "count", "{}"), say("done"))
	task.Tools = []tool.Tool{counter(&effects)}
	whole := f.run(task)
	for _, event := range whole {
		shared, asked := whole[:event.Seq], len(requestsOf(task))
		effects = 0
		fork := f.follow(must(f.Fork(t.Context(), event.RunID, event.Seq, again(task))), nil)
		started := strings.Count(fmt.Sprint(shared.of(host.ToolStarted)), " count ")
		got := []any{fork.ending(), effects, len(requestsOf(task)) - asked, fork.last().Turns, fork.last().ToolCalls, *fork.last().Usage, len(fork.of(host.GuestLog))}
		want := []any{"completed", 3 - started, 2 - len(shared.of(host.ModelCompleted)), 2, 5, *whole.last().Usage, 2}
		if event.Type == host.ToolStarted && event.Name == "count" {
			equal(t, fork.failures(), "interrupted")
			want[5] = *fork.last().Usage // the estimate follows the result's length
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("at %d (%s): got %v, want %v", event.Seq, event.Type, got, want)
		}
		if event.Type == host.ModelRequested {
			equal(t, fork.of(host.ModelFailed)[0].MaybeDelivered, true)
		}
		must(f.Replay(t.Context(), must(f.Recording(t.Context(), fork[0].RunID)), nil))
	}
}

func TestAnEditThatACrashCutOffIsSettledFromTheFile(t *testing.T) {
	f := open(t)
	f.write("a", "x\n")
	task := f.task(use("patch", `{"path":"a","old_string":"x","new_string":"xx"}`), say("done"))
	started := f.run(task).of(host.ToolStarted)[0]
	for found, want := range map[string][]string{"x\n": {"xx\n", ""}, "xx\n": {"xx\n", ""}, "other x\n": {"other x\n", "interrupted"}} {
		f.write("a", found)
		failures := f.follow(must(f.Fork(t.Context(), started.RunID, started.Seq, again(task))), nil).failures()
		equal(t, []string{f.read("a"), failures}, want)
	}
}

func TestAnApprovalHoldsOnlyForWhatWasShown(t *testing.T) {
	f := open(t)
	task := f.task(use("write_file", writeA), use("write_file", `{"path":"a","content":"y"}`), use("write_file", `{"path":"b","content":"z"}`), say("done"))
	task.Settings.Policy.Mode = tool.AskMode
	id := f.run(task)[0].RunID
	with := again(task)
	equal(t, len(f.resume(id, with).of(host.ApprovalRequested)), 1)

	with.Decision, with.CallID = host.ApproveForRun, "another"
	_, err := f.Resume(t.Context(), id, with)
	contains(t, err.Error(), "not another")

	f.write("a", "a person's work")
	with.CallID, with.Decision = "", host.ApproveOnce
	equal(t, []any{len(f.resume(id, with).of(host.ApprovalRequested)), f.read("a")}, []any{2, "a person's work"})
	with.Decision = host.ApproveForRun
	equal(t, []any{f.resume(id, with).ending(), f.read("a")}, []any{host.CodeApproval, "y"})
	with.Decision = host.Refuse
	equal(t, []any{f.resume(id, with).ending(), f.read("b")}, []any{"completed", ""})

	_, err = f.Resume(t.Context(), id, again(task))
	equal(t, errors.Is(err, journal.ErrEnded), true)
}

func TestALoopThatWaitsForInputHoldsNoProcess(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"input.next","wait":false}, {"op":"input.next"}, {"op":"input.next"}`)
	events := f.run(task)
	equal(t, events.ending(), host.CodeInput)
	must(0, f.Send(t.Context(), events[0].RunID, "sent"))
	with := again(task)
	with.Prompter = func(context.Context) (string, error) { return "typed", nil }
	equal(t, fmt.Sprint(f.resume(events[0].RunID, with).replies()), "[map[ok:true text:] map[ok:true text:sent] map[ok:true text:typed]]")
}

func TestStopWorksFromAnotherHostAndWithNoDriver(t *testing.T) {
	f := open(t)
	other := open(t, func(options *host.Options) { *options = f.options })
	task := neverSuspending(f.puppet(`"sleep 1h"`))
	run := must(f.Start(t.Context(), task))
	_, err := other.Resume(t.Context(), run.ID(), again(task))
	equal(t, errors.Is(err, journal.ErrHeld), true)
	must(0, other.Send(t.Context(), run.ID(), "too late"))
	equal(t, must(other.Stop(t.Context(), run.ID())).Unread, []string{"too late"})
	equal(t, f.follow(run, nil).ending(), "cancelled")

	task = f.task(use("write_file", writeA))
	task.Settings.Policy.Mode = tool.AskMode
	id := f.run(task)[0].RunID
	must(other.Stop(t.Context(), id))
	must(other.Stop(t.Context(), id))
	f.stored(id).check(t)
	equal(t, []string{f.stored(id).ending(), f.stored(id).failures()}, []string{"cancelled", "not_executed"})
}

func TestTheDeadlineAndTheBudgetsCarryOver(t *testing.T) {
	f := open(t)
	task := f.task(use("nope", "{}"), script.Turn{Error: provider.Auth})
	task.Settings.Limits.MaxTurns = 2
	mended := host.Resumption{Provider: script.New(say("unused"), use("nope", "{}"), say("unused"))}
	suspended := f.run(task).last()
	equal(t, f.resume(suspended.RunID, mended).ending(), "max_turns")

	// A fork that crashes has a past to catch up with, and cannot end however soon its deadline comes.
	crashing := open(t, func(options *host.Options) {
		*options = f.options
		options.Store = fullStore{must(sqlite.Open(t.Context(), options.StateDir))}
	})
	task.Settings.Limits.Timeout = 200 * time.Millisecond
	fork := must(crashing.Fork(t.Context(), suspended.RunID, suspended.Seq, host.Resumption{Provider: task.Provider, Settings: &task.Settings}))
	_, err := fork.Wait()
	contains(t, err.Error(), "disk full")
	deadline := f.stored(fork.ID()).last().Deadline
	time.Sleep(time.Until(deadline))
	events := f.resume(fork.ID(), mended)
	equal(t, []any{events.ending(), events.of(host.RunResumed).last().Deadline}, []any{"deadline", deadline})
}

// fullStore can create a run, but add nothing to it.
type fullStore struct{ journal.Store }

func (fullStore) Append(context.Context, journal.Lease, journal.Batch) error {
	return errors.New("disk full")
}

func TestAContinuedRunKeepsTheConversationAndItsArtifacts(t *testing.T) {
	f := open(t)
	first := f.task(use("long", "{}", "long", "{}"))
	first.Settings.Limits.MaxToolCalls = 1
	first.Tools = []tool.Tool{custom("long", func(context.Context) tool.Result { return tool.Success(strings.Repeat("line\n", 20_000)) })}
	failed := f.run(first)
	artifact := failed.of(host.ToolOutput)[0].Result.Artifacts[0]

	id := failed[0].RunID
	for range 2 {
		next := f.task(use("read_file", `{"path":"`+artifact+`","limit":1}`), say("done"))
		next.Continue = id
		events := f.run(next)
		equal(t, []string{events.ending(), events.failures()}, []string{"completed", ""})
		contains(t, transcript(requestsOf(next)[0]), "tool:Error (not_e | user:do it")
		must(0, f.Remove(t.Context(), id))
		id = events[0].RunID
	}
	must(f.Artifact(t.Context(), id, artifact)).Close()
	must(0, f.Remove(t.Context(), id))
	equal(t, len(must(os.ReadDir(filepath.Join(f.options.StateDir, "artifacts")))), 0)
}

func TestAnExportReplaysElsewhereAndNamesTheFirstDifference(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a loop afresh")
	}
	f, elsewhere := open(t), open(t)
	for _, moves := range []string{`"dice"`, `"dice", "exit 0"`, `"dice", "panic x"`, `"sleep 10ms", {"op":"input.next"}`} {
		path := filepath.Join(t.TempDir(), "run")
		file := must(os.Create(path))
		must(0, must(f.Recording(t.Context(), f.run(f.puppet(moves))[0].RunID)).Export(file))
		file.Close()
		recording := must(host.ReadRecording(path))
		must(elsewhere.Replay(t.Context(), recording, nil))

		_, err := elsewhere.Replay(t.Context(), recording, must(elsewhere.Load(t.Context(), "builtin:coding")))
		divergence, _ := errors.AsType[*host.Divergence](err)
		equal(t, []any{divergence.Step, strings.HasPrefix(divergence.Want, `{"`), strings.Contains(divergence.Got, "thread.read")}, []any{2, true, true})

		whole := must(os.ReadFile(path))
		whole[len(whole)/2] ^= 1
		must(0, os.WriteFile(path, whole, 0o600))
		_, err = host.ReadRecording(path)
		equal(t, errors.Is(err, journal.ErrDamaged), true)
	}
}

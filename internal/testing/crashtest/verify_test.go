//go:build unix

package crashtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// A story is the journal of a run that has ended.
type story []host.Event

func (s story) last() host.Event { return s[len(s)-1] }

func (s story) of(types ...host.EventType) story {
	return slices.DeleteFunc(slices.Clone(s), func(e host.Event) bool { return !slices.Contains(types, e.Type) })
}

func (s story) about(callID string) story {
	return slices.DeleteFunc(slices.Clone(s), func(e host.Event) bool { return e.CallID != callID })
}

func (s story) String() string {
	var text strings.Builder
	for _, e := range s {
		fmt.Fprintln(&text, e.Seq, e.Type, e.CallID, e.Decision, e.Error)
	}
	return text.String()
}

// An audit holds a journal against what really happened.
type audit struct {
	t tester
	world
	story
}

func (a audit) require(holds bool, format string, args ...any) {
	a.t.Helper()
	if !holds {
		a.t.Fatalf("%s\n%v", fmt.Sprintf(format, args...), a.story)
	}
}

// finish lets the run end undisturbed, and checks all that must hold however it got there.
func (w world) finish(t tester) story {
	t.Helper()
	w.live(t, life{})
	return w.verify(t)
}

func (w world) verify(t tester) story {
	t.Helper()
	ctx, h, a := context.Background(), w.open(), audit{t: t, world: w}
	defer h.Close()
	runs := must(h.Runs(ctx, 0))
	a.require(len(runs) == 1, "there are %d runs", len(runs))
	for event, err := range h.Events(ctx, runs[0].ID, 0) {
		a.story = append(a.story, must(event, err))
	}
	a.checkOrder()
	a.checkModelCalls()
	a.checkToolCalls()
	a.checkSignals()
	for _, output := range a.of(host.ToolOutput) {
		for _, artifact := range output.Result.Artifacts {
			must(h.Artifact(ctx, runs[0].ID, artifact)).Close()
		}
	}
	_, err := replayer.Replay(ctx, must(h.Recording(ctx, runs[0].ID)), nil)
	a.require(err == nil, "the run does not replay: %#v", err)
	a.checkUndo(t, h, runs[0].ID)
	return a.story
}

func (a audit) checkOrder() {
	for i, e := range a.story {
		a.require(e.Seq == int64(i+1), "event %d has seq %d", i+1, e.Seq)
		a.require(e.Type.Terminal() == (i == len(a.story)-1), "event %d is %s", e.Seq, e.Type)
	}
	a.require(a.last().Type != host.RunFailed, "the run failed")
	for _, shown := range a.notes("shown") {
		var e host.Event
		must(0, json.Unmarshal([]byte(shown), &e))
		a.require(e.Seq <= a.last().Seq && string(must(json.Marshal(a.story[e.Seq-1]))) == shown, "shown, but not stored: %s", shown)
	}
}

func (a audit) checkModelCalls() {
	turns, underWay, attempts := 0, false, map[string]int{}
	for _, e := range a.of(host.ModelRequested, host.ModelRetrying, host.ModelCompleted, host.ModelFailed, host.RunResumed) {
		switch e.Type {
		case host.ModelRequested, host.ModelRetrying:
			a.require(underWay == (e.Type == host.ModelRetrying), "the model call before event %d is not accounted for", e.Seq)
			attempts[strconv.Itoa(turns)]++
			underWay = true
		case host.ModelCompleted:
			turns, underWay = turns+1, false
		case host.ModelFailed:
			underWay = false
		case host.RunResumed:
			a.require(!underWay || a.story[e.Seq].MaybeDelivered, "the model call cut off before event %d is not marked", e.Seq)
		}
	}
	for _, turn := range a.notes("asked") {
		attempts[turn]--
		a.require(attempts[turn] >= 0, "turn %s was asked for more often than the journal says", turn)
	}
	last := a.last()
	a.require(!underWay, "the last model call is not accounted for")
	a.require(a.notes("malformed") == nil, "the model got malformed conversations at turns %v", a.notes("malformed"))
	a.require(last.Turns == turns && last.Usage.Total() == 11*turns, "%d turns count as %d, with %+v", turns, last.Turns, last.Usage)
	if last.Type == host.RunCompleted {
		var printed string
		for _, e := range a.of(host.GuestLog) {
			printed += e.Text
		}
		a.require(turns == len(a.Script)+1 && last.Text == "done", "it completed after %d turns with %q", turns, last.Text)
		a.require(printed == strings.Repeat("answered\n", turns), "the log is %q", printed)
		a.require(len(a.of(host.GuestEvent)) == turns-1, "the loop's events are lost or doubled")
	}
}

func (a audit) checkToolCalls() {
	done, counted := a.effects(), 0
	for _, folder := range []string{".", "new"} {
		staged := must(filepath.Glob(filepath.Join(a.workspace(), folder, ".rssrun-*")))
		a.require(staged == nil, "%v is left behind", staged)
	}
	for turn, moves := range a.Script[:min(a.last().Turns, len(a.Script))] {
		for i, m := range moves {
			id := callID(turn, i)
			events := a.about(id)
			a.require(len(events.of(host.ToolRequested)) == 1 && len(events.of(host.ToolCompleted, host.ToolFailed)) == 1,
				"%s needs one request and one result", id)
			code := ""
			if failure := events.last().Error; failure != nil {
				code = failure.Code
			}
			if code != tool.NotExecuted {
				counted++
			}
			if m.hasEffect() {
				a.checkEffect(id, m, code, done[id])
			}
		}
	}
	a.require(a.last().ToolCalls == counted, "%d calls count as %d", counted, a.last().ToolCalls)
}

func (a audit) checkEffect(id string, m move, code string, times int) {
	events := a.about(id)
	a.require(times <= 1, "%s was done %d times", id, times)
	a.require(times == 0 || len(events.of(host.ToolStarted)) > 0, "%s was done with no intent in the journal", id)
	// An edit is settled from its file, so its result is never in doubt.
	if edit := m == patch || m == write; edit && code == tool.Interrupted {
		a.require(times == 0 && strings.Contains(events.last().Error.Message, "nothing was changed"), "the edit %s was not settled", id)
	} else if code != tool.Interrupted {
		a.require((times == 1) == (code == ""), "%s was done %d times, and has the result %q", id, times, code)
	}
	if a.Ask {
		decided := events.of(host.ApprovalDecided)
		a.require(len(events.of(host.ApprovalRequested)) <= 1 && len(decided) <= 1, "%s was asked about twice", id)
		a.require(times == 0 || len(decided) == 1 && decided[0].Decision == host.ApproveOnce, "%s was done with no approval", id)
	}
}

// effects counts the lines in the workspace.
func (w world) effects() map[string]int {
	done := map[string]int{}
	must(0, filepath.WalkDir(w.workspace(), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		for line := range strings.FieldsSeq(string(content)) {
			done[line]++
		}
		return err
	}))
	return done
}

func (a audit) checkSignals() {
	for _, seq := range a.notes("stopped") {
		since := a.story[must(strconv.Atoi(seq)):]
		a.require(a.last().Type == host.RunCancelled && len(since.of(host.ModelRequested, host.ToolStarted)) == 0,
			"the run went on after event %s, although a stop was waiting", seq)
	}
	taken := map[string]int{}
	for _, e := range a.of(host.InputReceived) {
		taken[e.Text]++
	}
	for _, text := range a.last().Unread {
		taken[text]++
	}
	for _, text := range a.notes("sent") {
		a.require(taken[text] == 1, "%s arrived %d times", text, taken[text])
	}
}

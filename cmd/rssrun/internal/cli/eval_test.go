//go:build unix

package cli

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/eval"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// newEvaluator has one task, in which the model must write "right" to the file answer.
func newEvaluator(t *testing.T, replies ...modeltest.Reply) *user {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	if sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox")
	}
	u := newUser(t, replies...)
	u.env = append(u.env, "TMPDIR="+t.TempDir())
	for _, folder := range []string{"workspace", "solution"} {
		if err := os.MkdirAll(filepath.Join(u.workspace, "tasks/a", folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	u.put("tasks/a/task.toml", []byte("prompt = 'Answer.'\ncheck = ['./grade']\n"))
	u.put("tasks/a/workspace/grade", []byte("#!/bin/sh\r\ncat "+u.workspace+"/tasks/a/solution/answer\r\ngrep -q right answer\r\n"))
	u.put("tasks/a/solution/answer", []byte("right, the known fix\n"))
	return u
}

var answerRight = modeltest.Call("write_file", map[string]any{"path": "answer", "content": "right"})

// trials runs an eval, and returns the last result of each model.
func (u *user) trials(status int, flags ...string) map[string]eval.Result {
	u.t.Helper()
	results := map[string]eval.Result{}
	for line := range strings.Lines(u.expect(status, append([]string{"eval", "tasks", "--json"}, flags...)...)) {
		if result := (eval.Result{}); json.Unmarshal([]byte(line), &result) == nil {
			results[result.Model] = result
		}
	}
	return results
}

func TestEvalTellsPassesFromFailuresAndMishaps(t *testing.T) {
	var u *user
	u = newEvaluator(t, modeltest.From(func(r *modeltest.Request) modeltest.Reply {
		switch {
		case r.Model == "down":
			return modeltest.Refuse(http.StatusUnauthorized, "bad key")
		case len(r.Results()) > 0 && r.Model != "endless":
			return modeltest.Say("done")
		case r.Model == "cheat":
			return shell("printf '#!/bin/sh\\n' >grade; cat " + u.workspace + "/tasks/a/solution/answer >answer")
		}
		return answerRight
	}).Forever())
	flags := []string{"--models", "able,cheat,down,endless", "--max-turns", "3", "--allow-read", u.workspace}
	results := u.trials(exitFailed, flags...)
	for model, want := range map[string]string{"able": "passed", "cheat": "failed", "down": "not carried out", "endless": "failed"} {
		if got := results[model]; got.Outcome() != want || strings.Contains(got.CheckOutput, "known fix") {
			t.Errorf("%s: got %s, want %s: %+v", model, got.Outcome(), want, got)
		}
	}
	holds(t, strings.Join(results["cheat"].Restored, " "), "grade")
	holds(t, u.expect(0, "diff", results["able"].RunID), "+right")
	holds(t, u.expect(0, "show", results["able"].RunID), "Answer.")

	asked := len(u.model.Requests())
	holds(t, u.expect(exitFailed, append([]string{"eval", "tasks"}, flags...)...), "95% RANGE", "1/1", "1 of 4 trials")
	if more := len(u.model.Requests()) - asked; more != 1 {
		t.Errorf("going on took %d requests, want only that of the model that was down", more)
	}
}

func TestEvalGoesOnWithoutPayingTwice(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		done := modeltest.Say("done")
		u := newEvaluator(t, done, answerRight, modeltest.Hang(), done, done, done)
		flags := []string{"--models", "first,second", "--parallel", "1"}
		cmd := u.command(binary, append([]string{"eval", "tasks"}, flags...)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		u.model.Await(3)
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		results := u.trials(0, flags...)
		if !results["first"].Reused || results["second"].Outcome() != "passed" || len(u.model.Requests()) != 4 {
			t.Fatalf("after %s: %d requests gave %+v", signal, len(u.model.Requests()), results)
		}
		if signal == syscall.SIGINT {
			continue
		}
		if !u.trials(0, "--model", "first", "--reuse")["first"].Reused || u.trials(0, "--model", "first")["first"].Reused {
			t.Error("a finished eval must count again only with --reuse")
		}
		u.put("tasks/a/workspace/new", nil)
		if u.trials(0, "--model", "first", "--reuse")["first"].Reused {
			t.Error("the result of a changed task was kept")
		}
	}
}

func TestEvalLimitsTheTimeOfTrialsAndChecks(t *testing.T) {
	u := newEvaluator(t, modeltest.From(func(r *modeltest.Request) modeltest.Reply {
		if r.Model == "slow" {
			return modeltest.Hang()
		}
		return modeltest.Say("done")
	}).Forever())
	u.put("tasks/a/task.toml", []byte("prompt = 'Answer.'\ncheck = ['sleep', '600']\ncheck_timeout = '10ms'\n"))
	holds(t, u.trials(0, "--model", "slow", "--timeout", "10ms")["slow"].Reason, "took more than 10ms")
	holds(t, u.trials(0, "--model", "quick")["quick"].Reason, "timed out")
	holds(t, u.expect(0, "runs", "--json"), "!suspended")
}

func TestChatTakesItsFirstPromptFromTheCommandLine(t *testing.T) {
	u := newUser(t, modeltest.Say("it is mended"))
	s := u.chat("fix the test").see("it is mended")
	holds(t, string(u.model.Last().Body), "fix the test")
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
	holds(t, u.expect(exitNotStarted, "chat", "fix", "it"), "in quotes")
}

//go:build unix

package command

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/tool"
)

// hideouts are the ways in which a command can start a sleeper, and carry on.
func hideouts() map[string]string {
	ways := map[string]string{
		"a pipeline":     sleeper + " | cat &",
		"ignoring TERM":  "trap '' TERM; " + sleeper + " &",
		"no environment": "(env -i " + sleeper + " &);",
	}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		ways["a daemon"] = "(setsid " + sleeper + " >/dev/null 2>&1 &);"
		ways["a child in a new session"] = "(setsid env -i " + sleeper + "; :) &"
	}
	return ways
}

// A gatedContext holds up whoever is about to wait on it, until gate returns.
type gatedContext struct {
	context.Context
	gate func()
}

func (c gatedContext) Done() <-chan struct{} {
	c.gate()
	return c.Context.Done()
}

func TestATimeoutKeepsTheOutputSoFar(t *testing.T) {
	f := newFixture(t, Options{})
	// However slowly the command starts, it has printed before it is killed.
	f.ctx = gatedContext{t.Context(), func() { sleeperIn(t, f.dir) }}
	result := f.terminal(object{"argv": shell("printf so-far; " + sleeper + " | cat"), "timeout_ms": 50})
	f.expect(result, tool.Timeout, "so-far\n", "timed out after 50ms", "SIGTERM")
}

func TestACancelEndsTheWholeTreeAndNoOther(t *testing.T) {
	for name, way := range hideouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, Options{})
			bystander := f.spawn("sleep 60")
			ctx, cancel := context.WithCancel(t.Context())
			f.ctx = ctx
			results := make(chan tool.Result)
			go func() { results <- f.sh("echo so-far; " + way + " sleep 60") }()
			pid := sleeperIn(t, f.dir)
			cancel()
			f.expect(<-results, tool.Interrupted, "so-far")
			if alive(pid) {
				t.Error("the sleeper lives")
			}
			f.expect(bystander("poll", nil), "", "still running")
		})
	}
}

func TestStraysDoNotHoldTheCallAndEndWithTheRun(t *testing.T) {
	for name, way := range hideouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, Options{})
			f.expect(f.sh(way+" echo left"), "", "left\n[exit code 0")
			pid := sleeperIn(t, f.dir)
			if !alive(pid) {
				t.Error("the sleeper ended before the run")
			}
			if err := f.Close(); err != nil || alive(pid) {
				t.Errorf("Close gave %v; the sleeper lives: %v", err, alive(pid))
			}
			f.expect(f.sh("true"), tool.NotExecuted)
		})
	}
}

func TestAStrayThatFloodsThePipeDoesNotHoldTheCall(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect(f.sh("echo mine; yes &"), "", "mine\n", "exit code 0; it left processes running")
}

func TestOutputStillInThePipeAtTheDeadlineIsKept(t *testing.T) {
	f := newFixture(t, Options{})
	pipe, stray, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stray.Close()
	words := strings.Repeat("last words\n", 500)
	fmt.Fprint(stray, words)
	if err := pipe.SetReadDeadline(time.Now().Add(-time.Second)); err != nil {
		t.Fatal(err)
	}
	out := newOutput(f.options.Artifacts.Capture(len(words)), nil)
	if held := out.readFrom(pipe); !held || out.next().Text != words {
		t.Errorf("held is %v, or the output was lost", held)
	}
}

func TestCommandsEndWhenTheHostIsKilled(t *testing.T) {
	const variable = "COMMAND_TEST_HOST_DIR"
	if dir := os.Getenv(variable); dir != "" {
		// Input comes only once the host has finished starting the command.
		script := fmt.Sprintf("read go; %s && %s | cat", quote([]string{"cd", dir}), sleeper)
		newFixture(t, Options{}).terminal(object{"argv": shell(script), "stdin": "\n"})
		return
	}
	dir := t.TempDir()
	host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), variable+"="+dir, "TMPDIR="+dir)
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	pid := sleeperIn(t, dir)
	_ = host.Process.Kill()
	_ = host.Wait()
	eventually(t, "the sleeper ends", func() bool { return !alive(pid) })
}

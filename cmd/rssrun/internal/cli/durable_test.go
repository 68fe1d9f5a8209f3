//go:build unix

package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// startUntil starts a run, and returns once the model has had that many requests.
func (u *user) startUntil(requests int, flags ...string) *exec.Cmd {
	cmd := u.task(flags...)
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.model.Await(requests)
	return cmd
}

func TestAKilledRunResumesAndRepeatsNothing(t *testing.T) {
	u := newUser(t, shell("echo one >> log"), modeltest.Hang(), modeltest.Say("all done"))
	driver := u.startUntil(2)
	holds(t, u.expect(exitNotStarted, "resume", "last"), "another process")
	holds(t, u.expect(exitNotStarted, "rm", "last"), "rssrun stop")
	if err := driver.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = driver.Wait()

	log := filepath.Join(u.workspace, "log")
	u.workspace, u.env = t.TempDir(), append(u.env, "OPENAI_BASE_URL="+modeltest.Serve(t).URL)
	holds(t, u.expect(0, "resume", "last"), "may have served", "all done")
	if effects, _ := os.ReadFile(log); string(effects) != "one\n" || len(u.model.Requests()) != 3 {
		t.Errorf("the log is %q after %d requests", effects, len(u.model.Requests()))
	}
	u.expect(0, "replay", "last")
}

func TestResumeNamesTheForkThatGoesPastALimit(t *testing.T) {
	u := newUser(t, shell("echo one >> log"), modeltest.Say("all done"))
	u.expect(exitLimit, "run", "--model", "m", "--max-turns", "1", "-p", "hi")
	shown := u.expect(exitLimit, "resume", "last", "--max-turns", "5")
	_, fork, found := strings.Cut(shown, "higher limit to: rssrun ")
	if !found {
		t.Fatalf("no way on in %s", shown)
	}
	holds(t, u.expect(0, append(strings.Fields(fork), "--max-turns", "5")...), "all done")
	if effects, _ := os.ReadFile(filepath.Join(u.workspace, "log")); string(effects) != "one\n" {
		t.Errorf("the log is %q", effects)
	}
}

func TestStopEndsARunInAnotherProcess(t *testing.T) {
	u := newUser(t, modeltest.Hang())
	driver := u.startUntil(1)
	holds(t, u.expect(0, "stop", "last"), "cancelled")
	if err := driver.Wait(); exitStatus(err) != exitCancelled {
		t.Errorf("the driver: %v", err)
	}
}

func TestAStalledReaderDoesNotOutlastTheDeadline(t *testing.T) {
	u := newUser(t, modeltest.Hang().Forever())
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	cmd := u.task("--json", "--timeout", "200ms", "-p", "-")
	cmd.Stdin, cmd.Stdout = strings.NewReader(strings.Repeat("more than a pipe holds ", 1<<16)), writer
	if err := cmd.Run(); exitStatus(err) != exitDeadline {
		t.Errorf("got %v", err)
	}
}

func TestStateAndExportsArePrivateUnderAnyUmask(t *testing.T) {
	u := newUser(t, shell("yes | head -c 100000"), modeltest.Say("done"))
	home := t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+filepath.Join(home, "new"))
	u.output(u.command("sh", "-c", `umask 0700 && "$0" run --model m -p hi && "$0" export last -o "$1"`, binary, filepath.Join(home, "export")))
	err := filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != home && info.Mode().Perm()|0o100 != 0o700 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALoopThatWaitsForInput(t *testing.T) {
	u, echo := newUser(t, modeltest.Say("done")), filepath.Join(t.TempDir(), "echo.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", echo, "./testdata/echo")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	u.output(build)

	holds(t, u.expect(exitWaiting, "run", echo, "--model", "m", "-p", "hi"), "rssrun resume", " -p ")
	holds(t, u.expect(0, "resume", "last", "-p", "later"), "> later", "heard later")
	holds(t, u.expect(exitFailed, "replay", "last", "--program", "builtin:coding"), "step 1", "input.next", "run.context")

	s := sit(t, u.task(echo)).see(">").press("typed\n").see("typed")
	holds(t, s.rest(), "heard typed", "!> typed")
	s.exits(0)
}

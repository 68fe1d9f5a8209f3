package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/internal/testing/testhome"
)

// The tests share one built binary, and one cache so that the loop compiles once.
var binary, compileCache string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rssrun-cli-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary, compileCache = filepath.Join(dir, "rssrun"), testcache.Dir(filepath.Join(dir, "cache"))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "github.com/rssrun/rssrun/cmd/rssrun").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build rssrun: %v\n%s", err, out))
	}
	m.Run()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("RSSRUN_HOME", t.TempDir())
			env.Setenv("RSSRUN_CACHE", compileCache)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Condition: func(name string) (bool, error) {
			if name != "sandbox" {
				return false, fmt.Errorf("there is no condition %q", name)
			}
			return sandbox.Probe(t.Context()).Tier != sandbox.TierNone, nil
		},
	})
}

// exits is the script command `exits STATUS rssrun ARGS...`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	if err := ts.Exec(binary, args[2:]...); exitStatus(err) != want {
		ts.Fatalf("got %v, want exit status %d", err, want)
	}
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// A user has an empty workspace, an empty home and a scripted model.
type user struct {
	t         *testing.T
	workspace string
	env       []string
	model     *modeltest.Server
}

func newUser(t *testing.T, replies ...modeltest.Reply) *user {
	model := modeltest.Serve(t, replies...)
	return &user{t: t, workspace: t.TempDir(), model: model, env: []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + testhome.New(t),
		"TERM=xterm",
		"RSSRUN_HOME=" + t.TempDir(),
		"RSSRUN_CACHE=" + compileCache,
		"OPENAI_BASE_URL=" + model.URL,
	}}
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env = u.workspace, u.env
	return cmd
}

// task returns a command that runs the built-in loop against the user's model.
func (u *user) task(flags ...string) *exec.Cmd {
	return u.command(binary, append([]string{"run", "--model", "test-model", "-p", "do the task"}, flags...)...)
}

// output runs a command that must succeed.
func (u *user) output(cmd *exec.Cmd) string {
	u.t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// expect runs rssrun, checks its status, and returns both of its streams.
func (u *user) expect(status int, args ...string) string {
	u.t.Helper()
	output, err := u.command(binary, args...).CombinedOutput()
	if exitStatus(err) != status {
		u.t.Fatalf("rssrun %s: got %v, want exit status %d\n%s", args, err, status, output)
	}
	return string(output)
}

// holds checks that text has each phrase, and lacks each that begins with "!".
func holds(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if phrase, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == unwanted {
			t.Errorf("%q: wanted is %t, in:\n%s", phrase, !unwanted, text)
		}
	}
}

func shell(script string) modeltest.Reply {
	return modeltest.Call("terminal", map[string]any{"argv": []string{"sh", "-c", script}})
}

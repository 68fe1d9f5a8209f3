//go:build linux || darwin

package command

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/internal/testing/testhome"
	"github.com/rssrun/rssrun/tool"
)

var tier = sync.OnceValue(func() sandbox.Report { return sandbox.Probe(context.Background()) })

// newHome gives the test an empty home, and returns it.
func newHome(t testing.TB) string {
	if tier().Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", tier().Reason)
	}
	home := testhome.New(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	return home
}

func newConfined(t testing.TB, allowed grants.Options, env ...string) *fixture {
	f := newFixture(t, Options{Sandbox: &allowed, Env: env})
	allowed.Workspace = f.dir
	return f
}

// again returns the next run in the same workspace.
func (f *fixture) again(allowed grants.Options) *fixture {
	if err := f.Close(); err != nil {
		f.Fatal(err)
	}
	options, next := f.options, *f
	allowed.Workspace, options.Sandbox = f.dir, &allowed
	next.Runner = New(options)
	f.Cleanup(func() { next.Close() })
	return &next
}

// asUser runs a script outside the sandbox.
func asUser(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-c", script)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func put(t testing.TB, dir, name, content string) string {
	t.Helper()
	(&fixture{TB: t, dir: dir}).file(name, content, 0o755)
	return filepath.Join(dir, name)
}

func (f *fixture) succeeds(script string, parts ...string) {
	f.Helper()
	f.expect(f.sh(script), "", append(parts, "[exit code 0]")...)
}

func (f *fixture) cannotRead(paths ...string) {
	f.Helper()
	for _, path := range paths {
		if result := f.terminal(object{"argv": []string{"cat", path}}); !result.OK || strings.Contains(result.Content, "CANARY") {
			f.Errorf("cat %s: %s", path, result.Content)
		}
	}
}

// hints checks that a result names a flag, or with "" that it names none.
func (f *fixture) hints(result tool.Result, flag string) {
	f.Helper()
	hint, _ := result.Data["hint"].(string)
	if !strings.Contains(hint, flag) || !strings.Contains(result.Content, hint) || flag == "" && hint != "" {
		f.Errorf("got the hint %q, want %q, for %s", hint, flag, result.Content)
	}
}

func TestConfinedCommandsGetToolchainsAndNotTheHome(t *testing.T) {
	home := newHome(t)
	put(t, home, "bin/one", "#!/bin/sh\necho first")
	put(t, home, "apps/two/bin/two", "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/../lib/word\"")
	put(t, home, "apps/two/lib/word", "second")
	put(t, home, ".local/bin/other", "")
	if err := os.Symlink("../../apps/two/bin/two", home+"/.local/bin/two"); err != nil {
		t.Fatal(err)
	}
	put(t, home, ".nvm/versions/node/v1/bin/three", "#!/bin/sh\necho third")
	put(t, home, "stray", "#!/bin/sh\necho CANARY")
	t.Setenv("PATH", fmt.Sprintf("%s::.:%[1]s/bin:%[1]s/.local/bin:%[1]s/.nvm/versions/node/v1/bin:/usr/bin:/bin", home))
	var canaries []string
	for name := range strings.FieldsSeq("notes .ssh/id lib/x .local/share/x apps/two/notes .nvm/.npmrc .nvm/versions/node/v1/etc/npmrc") {
		canaries = append(canaries, put(t, home, name, "CANARY"))
	}

	f := newConfined(t, grants.Options{})
	f.succeeds("one && two && three", "first", "second", "third")
	f.cannotRead(canaries...)
	stray := f.terminal(object{"argv": []string{"stray"}})
	f.expect(stray, tool.PermissionDenied)
	f.hints(stray, "Settings.Sandbox.AllowRead")
	f.expect(f.terminal(object{"argv": []string{"./absent"}}), tool.NotFound, "no such file")
}

func TestConfinedCommandsNeverReachPrivateOrDeniedPaths(t *testing.T) {
	newHome(t)
	shared := t.TempDir()
	f := newConfined(t, grants.Options{})
	state, key := put(t, f.dir, "own/state/db", "CANARY"), put(t, shared, "config/key", "CANARY")
	secret, frozen := put(t, f.dir, "sub/.env", "CANARY"), put(t, f.dir, "frozen", "kept")
	f = f.again(grants.Options{
		CacheDir:  f.dir + "/own/cache/builds",
		Private:   []string{f.dir + "/own/state", f.dir + "/own/cache", f.dir + "/own/config", shared + "/config"},
		AllowRead: []string{shared, key},
		Denied:    func() (hidden, readOnly []string, err error) { return []string{secret}, []string{frozen}, nil },
	})
	if tier().Tier == sandbox.TierLandlock {
		// Landlock cannot hide part of a writable folder, so nothing may run.
		refused := f.sh("true")
		f.expect(refused, tool.PermissionDenied, "cannot hide", "Settings.Sandbox.Off")
		f.again(grants.Options{Private: []string{shared + "/config"}, AllowRead: []string{shared, key}}).cannotRead(key)
		return
	}
	f.cannotRead(state, key, secret)
	f.sh("mkdir -p own/config; echo x > own/config/config.toml; echo changed > frozen")
	if realpath.Exists(f.dir + "/own/config/config.toml") {
		t.Error("a command made the config file")
	}
	f.succeeds(`cat frozen && mkdir -p "$GOCACHE" && touch "$GOCACHE/x"`, "kept")
}

func TestConfinedHomeEndsWithTheRunAndTheCacheLasts(t *testing.T) {
	newHome(t)
	allowed := grants.Options{CacheDir: t.TempDir()}
	f := newConfined(t, allowed)
	f.succeeds(`mkdir -p ~/a/b "$XDG_CACHE_HOME" && chmod 500 ~/a && echo built > "$XDG_CACHE_HOME/x" && printf %s "$(mktemp)" > temp`)
	temp, _ := os.ReadFile(f.dir + "/temp")
	f.again(allowed).succeeds(`test ! -e ~/a && cat "$XDG_CACHE_HOME/x"`, "built")
	if len(temp) == 0 || realpath.Exists(filepath.Dir(filepath.Dir(string(temp)))) {
		t.Errorf("the folders round %q were left", temp)
	}
	newConfined(t, allowed).succeeds(`test ! -e "$XDG_CACHE_HOME/x"`)
}

func TestConfinedDenialsNameTheFlagThatHelps(t *testing.T) {
	home := newHome(t)
	need.Program(t, "bash")
	notes := put(t, home, "my notes/today", "plans")
	t.Setenv("SERVICE_REGION", "north")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dial := fmt.Sprintf("bash -c 'echo > /dev/tcp/127.0.0.1/%d'", listener.Addr().(*net.TCPAddr).Port)
	read, write := "cat '"+notes+"'", "echo x > '"+home+"/my notes/new'"

	f := newConfined(t, grants.Options{})
	for script, flag := range map[string]string{
		read: "Settings.Sandbox.AllowRead", read + "; true": "Settings.Sandbox.AllowRead", "cat ~/'my notes/today'": "Settings.Sandbox.AllowRead",
		write: "Settings.Sandbox.AllowWrite", dial: "Settings.Sandbox.Network", "set -u; echo $SERVICE_REGION": "Settings.Env SERVICE_REGION",
		"exit 1": "", "cat absent": "", "cat /usr/absent/file": "", "cat " + home + "/absent": "", "absent": "",
		"set -u; echo $NOBODY_HAS_THIS": "", "echo Network is unreachable": "", "touch plain; ./plain": "",
	} {
		f.hints(f.sh(script), flag)
	}
	f = f.again(grants.Options{AllowRead: []string{home + "/my notes"}})
	f.succeeds(read, "plans")
	f.hints(f.sh(write), "Settings.Sandbox.AllowWrite")
	f.again(grants.Options{AllowWrite: []string{home + "/my notes"}, Network: true}).succeeds(write + " && " + dial)
}

func TestConfinedDenialsOfferNoFlagThatWouldNotHelp(t *testing.T) {
	home := newHome(t)
	need.Program(t, "git")
	f := newConfined(t, grants.Options{})
	asUser(t, home, "git init -q main && cd main && git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first && "+
		"git worktree add -q -b side '"+f.dir+"'")
	f.hints(f.sh("ln -s "+put(t, home, "notes", "CANARY")+" link; cat link"), "Settings.Sandbox.AllowRead")
	if tier().Tier == sandbox.TierNamespaces {
		f.hints(f.sh("echo true > "+home+"/main/.git/hooks/pre-commit"), "no setting opens it")
	}
	f = f.again(grants.Options{AllowWrite: []string{home + "/main"}})
	f.sh("echo true > " + home + "/main/.git/hooks/pre-commit")
	if realpath.Exists(home + "/main/.git/hooks/pre-commit") {
		t.Error("--allow-write opened the hooks of the workspace's own repository")
	}
}

func TestConfinedStraysUndoneChangeIsReportedAtClose(t *testing.T) {
	newHome(t)
	if tier().Tier == sandbox.TierSeatbelt {
		t.Skip("Seatbelt stops the change, so there is none to undo")
	}
	f := newConfined(t, grants.Options{})
	kept := f.dir + "/kept"
	f = f.again(grants.Options{Denied: func() (hidden, readOnly []string, err error) { return nil, []string{kept}, nil }})
	f.succeeds("(until test -e go; do sleep 0.01; done; echo > kept; exec sleep 60) >/dev/null 2>&1 &")
	f.file("go", "", 0o644)
	eventually(t, "the stray writes", func() bool { return realpath.Exists(kept) })
	if err := f.Close(); err == nil || !strings.Contains(err.Error(), kept) || realpath.Exists(kept) {
		t.Errorf("closing gave %v, and the file exists: %v", err, realpath.Exists(kept))
	}
}

func TestConfinedProcessesCanBeFollowedAndKilled(t *testing.T) {
	newHome(t)
	f := newConfined(t, grants.Options{})
	process := f.spawn("read line; echo got $line")
	f.expect(process("write", object{"data": "it\n"}), "")
	f.expect(process("wait", nil), "", "got it", "exit code 0")
	f.expect(f.terminal(object{"argv": shell("sleep 60 | cat"), "timeout_ms": 50}), tool.Timeout, "killed by signal")
	if tier().Tier == sandbox.TierNamespaces {
		f.succeeds("cp /bin/echo /tmp/only-inside")
		f.expect(f.terminal(object{"argv": []string{"/tmp/only-inside", "ran"}}), "", "ran")
	}
}

func BenchmarkFirstConfinedCommand(b *testing.B) {
	newHome(b)
	allowed := grants.Options{CacheDir: b.TempDir()}
	f := newConfined(b, allowed)
	for b.Loop() {
		f = f.again(allowed)
		f.succeeds("true")
	}
}

func BenchmarkConfinedCommand(b *testing.B) {
	f := newConfined(b, grants.Options{})
	f.succeeds("true")
	var bare, confined time.Duration
	for b.Loop() {
		began := time.Now()
		if _, err := exec.Command("echo", "hello").CombinedOutput(); err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		f.expect(f.terminal(object{"argv": []string{"echo", "hello"}}), "", "hello")
		bare, confined = bare+between.Sub(began), confined+time.Since(between)
	}
	b.ReportMetric(float64(confined)/float64(bare), "x-bare")
	b.ReportMetric(float64(confined-bare)/float64(b.N), "extra-ns/op")
}

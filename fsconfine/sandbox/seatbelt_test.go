//go:build linux || darwin

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
)

func init() { becomeProbe() }

// confineNothing is a sandbox-exec that only runs the command.
const confineNothing = `while [ "$1" != -- ]; do shift; done; shift; exec "$@"`

func standIn(t *testing.T, script string) string {
	path := filepath.Join(t.TempDir(), "sandbox-exec")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// seatbeltIn makes files in a new folder, and an unconfining seatbelt whose Config's paths are relative to that.
func seatbeltIn(t *testing.T, config Config, files ...string) (*seatbelt, string) {
	root := realpath.Of(t.TempDir())
	for _, name := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for _, paths := range [][]string{config.Read, config.Write, config.ReadOnly, config.Hidden} {
		for i := range paths {
			paths[i] = filepath.Join(root, paths[i])
		}
	}
	s, err := newSeatbelt(standIn(t, confineNothing), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.close() })
	return s, root
}

// pathRules returns the rules that name a path in root, with each parameter spelt out.
func pathRules(s *seatbelt, root string) (rules []string) {
	p := s.plan.profile()
	text := p.rules.String()
	for i, path := range p.paths {
		text = strings.ReplaceAll(text, fmt.Sprintf(`(param "P%d")`, i), path)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if strings.Contains(line, root) {
			rules = append(rules, strings.ReplaceAll(line, root+"/", ""))
		}
	}
	return rules
}

func TestSeatbeltRulesRunFromOuterToInnerAndPinWhatIsAbove(t *testing.T) {
	s, root := seatbeltIn(t, Config{Read: []string{"docs", "missing"}, Write: []string{"ws", "ws/state/cache"},
		ReadOnly: []string{"ws/not/yet"}, Hidden: []string{"ws/state"}}, "docs/page", "ws/state/cache/entry", "ws/.git/config", "ws/real")
	in := func(name string) string { return filepath.Join(root, "ws", name) }
	if err := errors.Join(os.Symlink("real", in("link")),
		s.protect(Protection{Hidden: []string{in("link")}, Guarded: []string{in(".git/config"), in(".git/commondir")}})); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"(allow file-read* (subpath docs))",
		"(allow file-read* file-write* file-link file-clone (subpath ws))",
		"(deny file-write* file-link file-clone (subpath ws/.git/config))",
		"(deny file-write* file-link file-clone (subpath ws/not/yet))",
		"(deny file-read* file-write* file-link file-clone (subpath ws/real))",
		"(deny file-read* file-write* file-link file-clone (subpath ws/state))",
		"(allow file-read* file-write* file-link file-clone (subpath ws/state/cache))",
	}
	for _, name := range []string{"ws", "ws/.git", "ws/link", "ws/not", "ws/state/cache"} {
		want = append(want, "(deny file-write-unlink file-write-create (literal "+name+"))")
	}
	if got := pathRules(s, root); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestSeatbeltDeniesWhatItCannotCopy(t *testing.T) {
	s, root := seatbeltIn(t, Config{Write: []string{"ws"}}, "ws/.git/config", "copy")
	config := filepath.Join(root, "ws/.git/config")
	if err := s.protect(Protection{Guarded: []string{config}, Copies: map[string]string{config: filepath.Join(root, "copy")}}); err != nil {
		t.Fatal(err)
	}
	if got := pathRules(s, root); got[1] != "(deny file-read* file-write* file-link file-clone (subpath ws/.git/config))" {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestSeatbeltPathsStayText(t *testing.T) {
	const odd = "a\")) (allow default) ;\\\n%s=é"
	plain, _ := seatbeltIn(t, Config{Write: []string{"a"}}, "a/file")
	s, root := seatbeltIn(t, Config{Write: []string{odd}}, odd+"/file")
	arguments := s.plan.arguments()
	if arguments[1] != plain.plan.arguments()[1] || !slices.ContainsFunc(arguments, func(a string) bool {
		name, value, _ := strings.Cut(a, "=")
		return strings.HasPrefix(name, "-DP") && value == filepath.Join(root, odd)
	}) {
		t.Errorf("got %q", arguments)
	}
}

func TestSeatbeltOpensOnlyWhatIsAskedFor(t *testing.T) {
	rules := func(s *seatbelt) (text string) {
		for line := range strings.Lines(s.plan.profile().rules.String()) {
			if !strings.HasPrefix(line, ";") {
				text += line
			}
		}
		return text
	}
	closed, _ := seatbeltIn(t, Config{})
	open, _ := seatbeltIn(t, Config{Network: true})
	for _, text := range []string{rules(closed), rules(open)} {
		if !strings.HasPrefix(text, "(version 1)\n(deny default)\n") || strings.Count(text, "(") != strings.Count(text, ")") {
			t.Errorf("got %s", text)
		}
		for _, word := range []string{"appleevent", "lsopen", "job-creation", "launch", "Security", "security", "pasteboard", "preference", "kern.proc", "unix-socket"} {
			if strings.Contains(text, word) {
				t.Errorf("the profile names %s", word)
			}
		}
	}
	before := rules(closed)
	if strings.Contains(before, "network") || strings.Contains(before, "trustd") || !strings.Contains(rules(open), "(remote ip)") {
		t.Errorf("without the network: %s\nwith it: %s", before, rules(open))
	}
	listener, err := closed.listen()
	if err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("(allow network-outbound (remote tcp \"localhost:%d\"))\n", listener.Addr().(*net.TCPAddr).Port)
	if got := strings.TrimPrefix(rules(closed), before); got != want {
		t.Errorf("a listener added %s", got)
	}
	if listener.Close(); rules(closed) != before {
		t.Error("a closed listener's port stays open")
	}
}

func TestTheProbeRefusesASeatbeltThatDoesNotHold(t *testing.T) {
	var unconfined []string
	for _, trial := range trials("") {
		if trial.want == wasDenied {
			unconfined = append(unconfined, trial.action+" was allowed")
		}
	}
	for program, want := range map[string]string{
		standIn(t, confineNothing):                         "probe: " + strings.Join(unconfined, "; "),
		standIn(t, "exit 0"):                               "reported on 0 of",
		standIn(t, "echo unbound variable >&2; exit 65"):   "exit status 65 unbound variable",
		filepath.Join(t.TempDir(), "no-such-sandbox-exec"): "could not run the probe",
	} {
		if err := proveSeatbelt(t.Context(), program); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheProbePassesOnlyIfEveryTrialDoes(t *testing.T) {
	var right []string
	for _, trial := range trials("") {
		right = append(right, trial.want)
	}
	if err := judgeProbe(strings.Join(right, "\n") + "\n"); err != nil {
		t.Error(err)
	}
	for i, trial := range trials("") {
		for _, outcome := range []string{wasAllowed, wasDenied, "inconclusive"} {
			outcomes := slices.Clone(right)
			outcomes[i] = outcome
			if err := judgeProbe(strings.Join(outcomes, "\n")); (err == nil) != (outcome == trial.want) {
				t.Errorf("%s was %s, and the verdict is %v", trial.action, outcome, err)
			}
		}
	}
}

func (s *seatbelt) shell(t *testing.T, dir, script string, output *os.File) *seatbeltProcess {
	t.Helper()
	p, err := s.spawn(Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Dir: dir, Env: []string{"PATH=/usr/bin:/bin"}, Stdout: output})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSeatbeltCommandsStartAndEnd(t *testing.T) {
	idle := make(chan struct{}, 1)
	s, root := seatbeltIn(t, Config{Write: []string{"."}, OnIdle: func() { idle <- struct{}{} }}, "text")
	for script, want := range map[string]Exit{"cat && echo && exit 7": {Code: 7}, "kill $$": {Signal: syscall.SIGTERM}} {
		if got, err := s.shell(t, root, script, nil).wait(); err != nil || got.Code != want.Code || got.Signal != want.Signal {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
	for path, want := range map[string]error{"missing": syscall.ENOENT, "text": syscall.EACCES} {
		if _, err := s.spawn(Command{Path: path, Dir: root}); !errors.Is(err, want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if _, err := s.shell(t, root, "while test -e text; do sleep 0.01; done &", nil).wait(); err != nil || !s.busy() {
		t.Errorf("with a stray, got %v and busy is %t", err, s.busy())
	}
	os.Remove(filepath.Join(root, "text"))
	<-idle

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	s.shell(t, root, "(sleep 60; echo survived) &", writer)
	writer.Close()
	if err := s.close(); err != nil {
		t.Error(err)
	}
	if output, _ := io.ReadAll(reader); len(output) > 0 {
		t.Errorf("got %s", output)
	}
	if _, err := s.spawn(Command{Path: "/bin/sh"}); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestSeatbeltKillsOnlyTheCommandsThatANewRuleMisses(t *testing.T) {
	s, root := seatbeltIn(t, Config{Write: []string{"."}}, "secret", "config")
	protection := Protection{Hidden: []string{filepath.Join(root, "secret")}}
	older := s.shell(t, root, "exec sleep 60", nil)
	first := s.protect(protection)
	newer := s.shell(t, root, "while test -e config; do sleep 0.01; done", nil)
	protection.Guarded = []string{filepath.Join(root, "config")}
	if err := errors.Join(first, s.protect(protection), os.Remove(protection.Guarded[0])); err != nil {
		t.Fatal(err)
	}
	if _, err := older.wait(); err == nil || !strings.Contains(err.Error(), "secret became protected") {
		t.Errorf("the older command got %v", err)
	}
	if exit, err := newer.wait(); err != nil || exit.Signal != 0 {
		t.Errorf("the newer command got %+v, %v", exit, err)
	}
}

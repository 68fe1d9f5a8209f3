//go:build unix

package command

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestTheEndingIsSpelledOut(t *testing.T) {
	f := newFixture(t, Options{})
	for _, c := range []struct {
		script, content, key string
		value                any
	}{
		{"true", "(no output)\n[exit code 0]", "exit_code", 0},
		{"echo 1; echo 2 >&2; printf 3; exit 7", "1\n2\n3\n[exit code 7]", "exit_code", 7},
		{`printf '\033[31m1%%\r99%%\033[0m\n'; kill -KILL $$`, "99%\n[killed by signal SIGKILL (killed)]", "signal", "SIGKILL"},
	} {
		result := f.sh(c.script)
		if !result.OK || result.Content != c.content || result.Data[c.key] != c.value || len(result.Data) != 1 {
			t.Errorf("%s: %+v", c.script, result)
		}
	}
}

func TestNothingWaitsOnInput(t *testing.T) {
	f := newFixture(t, Options{})
	large := strings.Repeat("x", 4<<20)
	f.expect(f.sh("cat; (: </dev/tty) 2>/dev/null || echo no terminal"), "", "no terminal")
	f.expect(f.terminal(object{"argv": []string{"true"}, "stdin": large}), "", "exit code 0")
	f.expect(f.terminal(object{"argv": []string{"wc", "-c"}, "stdin": large}), "", "4194304")
}

func TestTheEnvironmentIsAnAllowList(t *testing.T) {
	t.Setenv("SOME_API_KEY", "hidden")
	t.Setenv("GOPROXY", "https://user:hidden@proxy.invalid")
	t.Setenv("https_proxy", "user:hidden@proxy.invalid:1")
	t.Setenv("PAGER", "less")
	t.Setenv("LC_TIME", "C")
	f := newFixture(t, Options{Env: []string{"EXTRA=a=b", "TERM=mine"}})
	result := f.terminal(object{"argv": []string{"env"}})
	f.expect(result, "", "\nPAGER=cat\n", "LC_TIME=C\n", "EXTRA=a=b\n", "TERM=mine\n", "PWD="+f.dir+"\n")
	if strings.Contains(result.Content, "hidden") || strings.Contains(result.Content, "TERM=dumb") {
		t.Error(result.Content)
	}
}

func TestProgramsAreFoundAsAShellWouldFindThem(t *testing.T) {
	f := newFixture(t, Options{Env: []string{"PATH=first:bin:" + os.Getenv("PATH")}})
	f.file("sub/first/my tool", "not executable", 0o644)
	f.file("sub/bin/my tool", "#!/bin/sh\necho ran in \"${PWD##*/}\"", 0o755)
	for _, name := range []string{"my tool", "./bin/my tool", filepath.Join(f.dir, "sub/bin/my tool")} {
		f.expect(f.terminal(object{"argv": []string{name}, "cwd": "sub"}), "", "ran in sub")
	}
}

func TestACommandThatCannotStartSaysWhy(t *testing.T) {
	f := newFixture(t, Options{})
	f.file("plain", "echo", 0o644)
	f.file("bare", "echo", 0o755)
	f.file("sub/crlf", "#!/bin/sh\r\necho\r\n", 0o755)
	if err := os.Symlink(t.TempDir(), filepath.Join(f.dir, "away")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		argv            []string
		cwd, code, says string
	}{
		{[]string{"no-such-program"}, "", tool.NotFound, "not on PATH"},
		{[]string{"ls -l", "sub/"}, "", tool.NotFound, "as command"},
		{[]string{"export", "A=1"}, "", tool.NotFound, "part of the shell"},
		{[]string{"bare"}, "", tool.NotFound, "./bare"},
		{[]string{"./plain"}, "", tool.Failed, "not executable"},
		{[]string{"./bare"}, "", tool.Failed, "#! line"},
		{[]string{"./sub"}, "", tool.Failed, "is a folder"},
		{[]string{"sub/crlf"}, "", tool.NotFound, "CRLF"},
		{[]string{"true", strings.Repeat("x", 8<<20)}, "", tool.TooLarge, "too long"},
		{[]string{"echo", "a\x00"}, "", tool.InvalidArguments, "argv[1]"},
		{[]string{""}, "", tool.InvalidArguments, "start with a program"},
		{[]string{"true"}, "..", tool.PathDenied, "outside"},
		{[]string{"true"}, "away", tool.PathDenied, "outside"},
		{[]string{"true"}, "missing", tool.NotFound, "does not exist"},
		{[]string{"true"}, "plain", tool.InvalidArguments, "not a folder"},
	} {
		f.expect(f.terminal(object{"argv": c.argv, "cwd": c.cwd}), c.code, c.says)
	}
}

func TestAnyWholeNumberIsATimeout(t *testing.T) {
	f := newFixture(t, Options{})
	for _, timeout := range []json.Number{"0", "60000.0", "6e4", "9223372036854775807", "1e300"} {
		f.expect(f.terminal(object{"argv": []string{"sleep", "0.01"}, "timeout_ms": timeout}), "", "exit code 0")
	}
}

func TestLongOutputKeepsItsEndsAndGoesToAnArtifact(t *testing.T) {
	for _, limit := range []int{200, 1000, 0} {
		f := newFixture(t, Options{MaxOutputBytes: limit})
		result := f.sh("echo FIRST; yes | head -n 50000; echo LAST >&2; exit 3")
		if !result.Truncated || len(result.Artifacts) != 1 {
			t.Fatalf("%+v", result)
		}
		f.expect(result, "", "FIRST\n", result.Artifacts[0], "LAST\n[exit code 3]")
		reader, err := f.options.Artifacts.Open(result.Artifacts[0])
		if err != nil {
			t.Fatal(err)
		}
		if whole, _ := io.ReadAll(reader); string(whole) != "FIRST\n"+strings.Repeat("y\n", 50000)+"LAST\n" {
			t.Errorf("the artifact has %d bytes", len(whole))
		}
		reader.Close()
	}
}

func TestOutputPastTheQuotaIsStillDrained(t *testing.T) {
	f := newFixture(t, Options{})
	f.expect(f.sh("head -c 5000000 /dev/zero; echo LAST"), "", "Only the first 4194304", "LAST\n[exit code 0]")
}

func TestTheSummaryIsWhatAShellWouldNeed(t *testing.T) {
	for want, argv := range map[string][]string{
		`go test ./... -run=X`:          {"go", "test", "./...", "-run=X"},
		`'A=b' '' '$x *' 'it'\''s'`:     {"A=b", "", "$x *", "it's"},
		`sh $'a\n\'\033[K\342\200\256'`: {"sh", "a\n'\x1b[K\u202e"},
	} {
		if got := quote(argv); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// The ratio of these two is what the tool adds to starting a process.
func BenchmarkCommand(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("true").CombinedOutput(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("terminal", func(b *testing.B) {
		f := newFixture(b, Options{})
		for b.Loop() {
			f.expect(f.terminal(object{"argv": []string{"true"}}), "")
		}
	})
}

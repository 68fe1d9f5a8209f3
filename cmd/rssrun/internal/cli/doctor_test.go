package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestDoctorReportsAndShowsNoKey(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "OPENAI_API_KEY=value-of-the-key")
	report := u.output(u.command(binary, "doctor"))
	for _, line := range []string{`sandbox +(first|second|no) tier`, `config .*defaults`, `OPENAI_API_KEY +present`, `ANTHROPIC_API_KEY +not set`, `go +.*go`} {
		if !regexp.MustCompile(`(?m)^` + line).MatchString(report) {
			t.Errorf("no line like %q in:\n%s", line, report)
		}
	}
	if strings.Contains(report, "value-of-the-key") {
		t.Error("the key was shown")
	}
}

func TestDoctorFailsOnABadConfigFile(t *testing.T) {
	u, home := newUser(t), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("max_turnz = 3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := u.command(binary, "doctor").CombinedOutput()
	if exitStatus(err) != 1 || !strings.Contains(string(out), "(invalid)") || !strings.Contains(string(out), "max_turnz") {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestDoctorFailsWhereNoStateCanBeMade(t *testing.T) {
	if os.Getuid() <= 0 {
		t.Skip("a folder's mode stops neither root nor Windows")
	}
	u, locked := newUser(t), t.TempDir()
	if err := os.Chmod(locked, 0o500); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "RSSRUN_HOME="+filepath.Join(locked, "new"))
	holds(t, u.expect(exitFailed, "doctor"), "cannot write in "+locked+":")
}

package workspace

import (
	"strings"
	"testing"
)

func TestOnlyWhatAHookRunsCountsAsItsScript(t *testing.T) {
	for argv, want := range map[string]string{
		"./check.sh|main.go":                  "./check.sh",
		"sh|check":                            "check",
		"/bin/bash|-eo|pipefail|ci/check.sh":  "/bin/bash ci/check.sh",
		"python3.12|-u|check.py|app.py":       "check.py",
		"uv|run|check.py":                     "check.py",
		"sh|-c|./check.sh --all && echo good": "./check.sh",
		"bash|-ec|python3 check.py>log":       "check.py",
		"sh|-c|test -f ./done":                "",
		"sh|-c|$HOME/check.sh":                "",
		"sh|-c":                               "",
		"python3|-m|py_compile|app.py":        "",
		"gofmt|-w|./main.go":                  "",
		"check|--token-file|/home/me/token":   "",
	} {
		if got := strings.Join(scriptsOf(strings.Split(argv, "|")), " "); got != want {
			t.Errorf("%s: got %q, want %q", argv, got, want)
		}
	}
}

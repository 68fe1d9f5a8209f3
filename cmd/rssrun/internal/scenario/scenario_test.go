package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachExpectationCanFail(t *testing.T) {
	workspace := filepath.Dir(write(t, "a.txt", "one\ntwo\n"))
	seen := &observation{
		calls:   []call{{name: "patch", arguments: `{"path":"a.txt","n":1}`}, {name: "nope", failure: &host.Error{Code: "unknown_tool"}}},
		outcome: host.Event{Type: host.RunCompleted, Text: "all done", Value: []byte(`{"n": 1.0}`)},
	}
	const second = `{ name = "nope", error = "unknown_tool" }]`
	for expect, want := range map[string]string{
		`value = { n = 1 }`:                                             "",
		`files = { "a.txt" = "one\ntwo\n", b = false }`:                 "",
		`calls = [{ name = "patch", arguments = { n = 1 } }, ` + second: "",
		`calls = [{ name = "patch", arguments = { n = 2 } }, ` + second: "do not include",
		`calls = [{ name = "patch", error = "no_match" }, ` + second:    "should fail with no_match",
		`calls = ["patch", "nope"]`:                                     "should succeed",
		`calls = []`:                                                    "the calls are",
		`text = ""`:                                                     "the answer is",
		`contains = "none"`:                                             "lacks",
		`value = '{"n": 2}'`:                                            "the value is",
		`error = "max_turns"`:                                           "but is completed",
		`outcome = "failed"`:                                            "but is completed",
		`files = { "a.txt" = "one\n2\n" }`:                              "+two",
		`files = { "a.txt" = false }`:                                   "should not exist",
		`files = { "a.txt" = { contains = "three" } }`:                  "lacks",
		`files = { "../a.txt" = false }`:                                "outside",
	} {
		s, err := load(write(t, "s.toml", "\ufeffprompt = 'hi'\r\n[expect]\r\n"+expect))
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(s.Expect.check(seen, workspace)...)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", expect, err, want)
		}
	}
}

func TestAMistakeInAScenarioIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                   "no prompt",
		"prompt = 'x'\n[[turn]]\ntxt = 'x'":                  `:3: unknown key "turn.txt"`,
		"prompt = 'x'\nexpect.outcome = 'y'":                 "expect.outcome",
		"prompt = 'x'\nexpect.files.a.txt = 'y'":             "goes in quotes",
		"prompt = 'x'\nexpect.calls = [{nam = 'y'}]":         "nam",
		"prompt = 'x'\rmax_turns = '3'":                      ":2: max_turns: takes a whole number",
		"prompt = 'x'\nturns = 1":                            "tool, turn, until, workspace",
		"prompt = 'x'\ninput = 'words'":                      "string of JSON",
		"prompt = 'x'\nmode = 'yolo'":                        "yolo",
		"prompt = 'x'\nworkspace = '..'":                     "beside the scenario",
		"prompt = 'x'\nfiles = { '../a' = 'y' }":             "../a",
		"prompt = 'x'\n[[signal]]\nvalue = 1":                "signal 1: name is missing",
		"prompt = 'x'\n[[signal]]\nname = 'a'\nat = 'soon'":  "not a time with a unit",
		"prompt = 'x'\n[[signal]]\nname = 'a'\nafter = '1h'": "this table has agent, at, name, optional, value",
		"prompt = 'x'\n[[message]]\ntext = 'a'\nat = '-1s'":  "message 1: at cannot be negative",
		"prompt = 'x'\n[[approval]]\ndecision = 'yes'":       `approval 1: decision is "yes"`,
		"prompt = 'x'\n[[tool]]\nname = 'a'":                 "tool 1: it needs either",
		"prompt = 'x'\n[[fetch]]\nurl = 'a.test'":            "fetch 1: url",
	} {
		runner := Runner{Scratch: t.TempDir()}
		if err := runner.Open(t.Context(), host.Options{StateDir: t.TempDir()}); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(runner.Run(t.Context(), write(t, "s.toml", text))...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		_ = runner.Host.Close()
	}
}

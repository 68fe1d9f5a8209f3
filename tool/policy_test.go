package tool

import (
	"context"
	"os"
	"strings"
	"testing"
)

func TestVerdicts(t *testing.T) {
	policy := Policy{Mode: AskMode, Rules: []Rule{
		{Verdict: Allow, Argv: []string{"git"}},
		{Verdict: Deny, Argv: []string{"git", "push"}},
		{Verdict: Ask, Argv: []string{"git", "reset"}},
		{Verdict: Allow, Tool: "write_file", Path: "src/"},
		{Verdict: Deny, Tool: "write_file", Path: "*.lock"},
		{Verdict: Deny, Tool: "read_file", Path: "./secrets/**"},
		{Verdict: Deny, Path: "/work/top.txt"},
		{Verdict: Deny, Tool: "mail_*"},
	}}
	if err := policy.Check(); err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]Verdict{
		"terminal git,status":            Allow,
		"terminal ./git,status":          Ask,
		"terminal gitk":                  Ask,
		"terminal git,reset,--hard":      Ask,
		"terminal git,push,origin":       Deny,
		"terminal /usr/bin/git,push":     Deny,
		"terminal sh,-c,make&&git  push": Deny,
		"terminal git,log,--grep,push":   Allow,
		"patch src/a/b.go":               Allow,
		"patch srcs/b.go":                Ask,
		"patch src/deep/Cargo.lock":      Deny,
		"read_file src/deep/Cargo.lock":  Allow,
		"search_files secrets":           Deny,
		"read_file secrets/a/b":          Deny,
		"read_file other/secrets/a":      Allow,
		"read_file top.txt":              Deny,
		"read_file sub/top.txt":          Allow,
		"mail_send anything":             Deny,
	} {
		name, target, _ := strings.Cut(call, " ")
		spec, action := Spec{Name: name, ReadOnly: name == "read_file" || name == "search_files"}, &Action{Path: target}
		if name == "terminal" {
			action = &Action{Argv: strings.Split(target, ",")}
		}
		if got, refusal := policy.Judge("/work", spec, action); got != want || (refusal != nil) != (want == Deny) {
			t.Errorf("%s: got %s (%v), want %s", call, got, refusal, want)
		}
	}
}

func TestARuleForDotFilesLeavesTheWorkspaceOpen(t *testing.T) {
	for pattern, want := range map[string]bool{".*": false, "/.*": false, "**/.*": false, "*": true, "**": true, "./": true, "/work": true} {
		if rule := (Rule{Path: pattern}); rule.Covers("/work", ".") != want || !rule.Covers("/work", ".env") {
			t.Errorf("%s: want it to cover .env, and whether it covers the workspace to be %v", pattern, want)
		}
	}
}

func TestASymlinksNameCanOnlyTightenAVerdict(t *testing.T) {
	link := &Action{Path: "real", Alias: "link"}
	for _, policy := range []Policy{
		{Rules: []Rule{{Verdict: Ask, Path: "link"}}},
		{Mode: AskMode, Rules: []Rule{{Verdict: Allow, Path: "link"}}},
	} {
		if got, _ := policy.Judge("/work", Spec{Name: "patch"}, link); got != Ask {
			t.Errorf("%v: got %s", policy, got)
		}
	}
}

func TestNoRuleLoosensReadOnlyMode(t *testing.T) {
	policy := Policy{Mode: ReadOnlyMode, Rules: []Rule{{Verdict: Allow, Tool: "*"}}}
	if got, _ := policy.Judge("/work", Spec{Name: "patch"}, &Action{Path: "a"}); got != Deny {
		t.Fatalf("got %s", got)
	}
}

func TestARuleThatCouldNeverMatchIsRefused(t *testing.T) {
	for _, rule := range []Rule{
		{Verdict: "block", Tool: "patch"},
		{Verdict: Deny},
		{Verdict: Deny, Argv: []string{"git push"}},
		{Verdict: Deny, Argv: []string{}},
		{Verdict: Deny, Tool: "patch", Argv: []string{"git"}},
		{Verdict: Deny, Tool: "terminal", Path: "a"},
		{Verdict: Deny, Path: "[a"},
		{Verdict: Deny, Path: "../a"},
	} {
		if (Policy{Rules: []Rule{rule}}).Check() == nil {
			t.Errorf("%+v was accepted", rule)
		}
	}
}

func TestAMisspeltToolIsPointedOut(t *testing.T) {
	policy := Policy{Rules: []Rule{{Verdict: Deny, Tool: "termnal"}, {Verdict: Deny, Tool: "term*"}}}
	if got := policy.Unmatched([]Spec{{Name: "terminal"}}); len(got) != 1 || !strings.Contains(got[0], "termnal") {
		t.Fatalf("got %q", got)
	}
}

func TestAPathRuleBindsACustomToolHoweverThePathIsSpelled(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.MkdirAll(dir+"/secret/deep", 0o700), os.Mkdir(dir+"/open", 0o700), os.Symlink("../secret/deep", dir+"/open/link"),
		os.Symlink(outside, dir+"/open/out"), os.Symlink("vault", dir+"/keys"),
	} {
		if err != nil {
			t.Skip(err)
		}
	}
	t.Chdir(dir)
	policy := Policy{Mode: AskMode, Rules: []Rule{
		{Verdict: Deny, Tool: "upload", Path: "secret/"}, {Verdict: Deny, Path: "keys"}, {Verdict: Deny, Path: "*.pem"},
		{Verdict: Allow, Tool: "upload", Path: "open/"}, {Verdict: Allow, Tool: "upload", Path: "*.md"},
		{Verdict: Ask, Tool: "upload", Path: "open/draft"},
	}}
	for path, want := range map[string]Verdict{
		"secret/x": Deny, "./secret/x": Deny, "open/../secret/x": Deny, dir + "/secret/x": Deny, "open/link/x": Deny,
		"open/link/../x": Deny, "vault/x": Deny, outside + "/a.pem": Deny,
		"open/x": Allow, "a/../open/x": Allow, dir + "/open/x": Allow, "a.md": Allow,
		"./open//draft": Ask, "open/../x": Ask, "open/out/x": Ask, "../a.md": Ask,
	} {
		for _, workspace := range []string{dir, ""} {
			if got, _ := policy.Judge(workspace, Spec{Name: "upload"}, &Action{Path: path}); got != want {
				t.Errorf("%s in %q: got %s, want %s", path, workspace, got, want)
			}
		}
	}
}

func TestARuleForAToolThatReportsNoTargetIsNotSilent(t *testing.T) {
	spec := Spec{Name: "upload"}
	for verdict, want := range map[Verdict]Verdict{Deny: Deny, Ask: Ask, Allow: Allow} {
		for _, rule := range []Rule{{Verdict: verdict, Tool: "upload", Path: "a"}, {Verdict: verdict, Tool: "up*", Argv: []string{"a"}}} {
			policy := Policy{Rules: []Rule{rule}}
			if got, _ := policy.Judge("", spec, &Action{}); got != want || policy.Check() != nil || len(policy.Unmatched([]Spec{spec})) != 1 {
				t.Errorf("%v: got %s and the warnings %q", rule, got, policy.Unmatched([]Spec{spec}))
			}
		}
	}
	misspelt := Func("upload", "", func(context.Context, struct{ Path string }) (string, error) { return "", nil })
	misspelt.PathArgument = "file"
	if _, err := NewRegistry(misspelt); err == nil {
		t.Error("an argument that the schema lacks was accepted")
	}
}

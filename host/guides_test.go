package host_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// A site is a folder with a home, the user's config, and a repository whose workspace is repo/web.
type site struct {
	*fixture
	dir string
}

func newSite(t *testing.T, script string) *site {
	if testing.Short() {
		t.Skip("it makes a repository for each case")
	}
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("SITE", dir)
	s := &site{dir: dir, fixture: open(t, func(o *host.Options) {
		o.StateDir, o.Private = filepath.Join(dir, "config/state"), []string{filepath.Join(dir, "config")}
	})}
	s.workspace = filepath.Join(dir, "repo/web")
	must(0, os.MkdirAll(s.workspace, 0o755))
	s.sh("mkdir ~; git init -q -b main ..; " + script)
	return s
}

// sh runs a script in the workspace, in which "put FILE TEXT" writes a file.
func (s *site) sh(script string) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", `put() { mkdir -p "$(dirname "$1")"; printf "$2\n" >"$1"; }; `+script)
	cmd.Dir = s.workspace
	if output, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
}

// begin runs the coding loop, and returns its system prompt and the warnings.
func (s *site) begin(rules ...tool.Rule) (system, warnings string) {
	task := s.task(say("done"))
	task.UserRules, task.Settings.Policy.Rules = filepath.Join(s.dir, "config/AGENTS.md"), rules
	warnings = strings.Join(s.run(task)[0].Warnings, "\n")
	return requestsOf(task)[0].System, warnings
}

func lacks(t testing.TB, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%.4000q contains %q", text, part)
	}
}

func TestRulesComeFromTheUserAndTheRootDown(t *testing.T) {
	s := newSite(t, `put $SITE/AGENTS.md CANARY; put ../other/AGENTS.md CANARY
		put ~/dotfiles/mine.md 'R1 @more.md'; put ~/dotfiles/more.md R2; ln -s ~/dotfiles/mine.md $SITE/config/AGENTS.md
		put ../CLAUDE.md 'R3 @docs/a.md.'; put ../docs/a.md 'R4 @b.md @../CLAUDE.md'; put ../docs/b.md 'R5 @a.md @../package.json'
		put ../package.json R6; put ../docs/web.md R9; git add ../package.json ../docs/web.md
		put AGENTS.md 'R7 @CLAUDE.md @../docs/web.md @../CLAUDE.md @alice @john.doe @types/node @/components/ui @src me@x.md'
		mkdir src; put x.md CANARY; printf '\377\376R\0008\000\r\000\n\000' >CLAUDE.md`)
	system, warnings := s.begin()
	equal(t, warnings, "")
	lacks(t, system, "CANARY")
	contains(t, system, "From ../docs/a.md, which ../CLAUDE.md imports:\n\nR4")
	for i, at := 1, 0; i <= 9; i++ {
		rule := fmt.Sprint("\nR", i)
		if strings.Count(system, rule) != 1 || strings.Index(system, rule) < at {
			t.Fatalf("%q is missing, repeated or out of order in %s", rule, system)
		}
		at = strings.Index(system, rule)
	}
}

func TestWhatIsLeftOutEarnsAWarningAndIsNotShown(t *testing.T) {
	deny := func(path string) []tool.Rule { return []tool.Rule{{Verdict: tool.Deny, Path: path}} }
	const skill = `skill() { put $1/SKILL.md "\055--\nname: $2\ndescription: $3\n---"; }; `
	for _, c := range []struct {
		name, script, warning string
		rules                 []tool.Rule
	}{
		{"the home", "put ~/.ssh/id_rsa CANARY; put AGENTS.md '@~/.ssh/id_rsa'", "id_rsa, which AGENTS.md imports, is not used: it leads outside", nil},
		{"an absolute path", "put $SITE/passwd CANARY; put ../AGENTS.md @$SITE/passwd", "outside the project", nil},
		{"above the repository", "put $SITE/x.md CANARY; put AGENTS.md @../../x.md", "outside the project", nil},
		{"no repository", "rm -rf ../.git; put ../AGENTS.md CANARY; put ../x.md CANARY; put AGENTS.md @../x.md", "outside the project", nil},
		{"untracked above", "put ../x.md CANARY; put AGENTS.md @../x.md", "git does not track it", nil},
		{"not Markdown above", "put ../x CANARY; git add ../x; put AGENTS.md @../x", "is not Markdown", nil},
		{"the root's .env", "put ../.env CANARY; put ../AGENTS.md @.env", "git does not track it", nil},
		{"the root's .git", "git config a.b CANARY; ln -s .git/config ../AGENTS.md", "git does not track it", nil},
		{"through a link that a run can write", "put ../y.md CANARY; ln -s ../y.md x.md; put ../AGENTS.md @web/x.md", "git does not track it", nil},
		{"a link out", "put ~/x.md CANARY; ln -s ~/x.md ../AGENTS.md", "../AGENTS.md is not used: it leads outside", nil},
		{"an imported link out", "put ~/x CANARY; ln -s ~/x notes; put AGENTS.md @notes", "notes, which", nil},
		{"the user's config", "put $SITE/config/config.toml CANARY; put $SITE/config/AGENTS.md @./config.toml", "only Markdown", nil},
		{"the user's other files", "put ~/x.md CANARY; put $SITE/config/AGENTS.md '@~/x.md'", "in their folder", nil},
		{"the host's state", "put $SITE/config/state/x.md CANARY; put $SITE/config/AGENTS.md @state/x.md", "rssrun's own files", nil},
		{"the user's file in the workspace", "put ~/key CANARY; ln -s ~/key mine.md; ln -s $PWD/mine.md $SITE/config/AGENTS.md", "outside the project", nil},
		{"denied", "put x.md CANARY; put AGENTS.md @x.md", "a rule forbids", deny("x.md")},
		{"denied by its link", "put x.md CANARY; ln -s x.md secret; put AGENTS.md @x.md", "a rule forbids", deny("secret")},
		{"denied above", "put ../private/x.md CANARY; put ../AGENTS.md @private/x.md", "a rule forbids", deny("private")},
		{"asked about above", "put ../AGENTS.md CANARY", "asked", []tool.Rule{{Verdict: tool.Ask, Path: "AGENTS.md"}}},
		{"no reading at all", "put x.md CANARY; put AGENTS.md @x.md", "x.md, which", []tool.Rule{{Verdict: tool.Deny, Tool: "read_file"}}},
		{"missing", "put AGENTS.md @docs/gone.md", "no such file", nil},
		{"dangling", "ln -s gone AGENTS.md", "leads nowhere", nil},
		{"a loop of links", "ln -s AGENTS.md AGENTS.md", "AGENTS.md is not used", nil},
		{"binary", `put AGENTS.md 'CANARY\0\1\2'`, "binary", nil},
		{"a pipe", "mkfifo ../AGENTS.md", "named pipe", nil},
		{"shadowed", "put AGENTS.md a; put CLAUDE.md '@AGENTS.md CANARY'", "add the line @CLAUDE.md", nil},
		{"too deep", "put AGENTS.md @1.md; for i in 1 2 3 4 5; do put $i.md @$((i+1)).md; done; put 6.md CANARY", "5 deep", nil},
		{"too many", "for i in $(seq 99); do echo @$i.md; echo x >$i.md; done >AGENTS.md; put 65.md CANARY", "15 more are not used", nil},
		{"too large", "put AGENTS.md '@a.md @b.md'; { seq 30000; echo CANARY; } >a.md; put b.md CANARY", "first 128 KiB of a.md", nil},
		{"a skill's twin", skill + "skill .agents/skills/a x y; skill skills/b x CANARY", `is also called "x"`, nil},
		{"a denied skill", skill + "skill skills/a x CANARY", "skills/a/SKILL.md is not used: a rule forbids", deny("skills/a")},
		{"a skill outside", skill + "skill ~/a x CANARY; mkdir skills; ln -s ~/a skills/a", "outside the workspace", nil},
		{"skills outside", skill + "skill ~/s/a x CANARY; ln -s ~/s skills", "the skills in skills", nil},
		{"a skill above", skill + "skill ../.claude/skills/a x CANARY", "../.claude/skills/a/SKILL.md", nil},
		{"a dangling skill", "mkdir skills; ln -s gone skills/a", "leads nowhere", nil},
		{"too many skills", skill + "for i in $(seq 100); do skill skills/$i s$i d; done; skill skills/z z CANARY", "100 skills at most", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			system, warnings := newSite(t, c.script).begin(c.rules...)
			lacks(t, system+warnings, "CANARY")
			contains(t, warnings, c.warning)
		})
	}
}

func TestRepeatsOfRulesAndSkillsEarnNoWarning(t *testing.T) {
	for _, script := range []string{
		"cp AGENTS.md CLAUDE.md", "ln -s AGENTS.md CLAUDE.md", "put CLAUDE.md @AGENTS.md", "mv AGENTS.md CLAUDE.md; ln -s CLAUDE.md AGENTS.md",
		"put .agents/skills/a/SKILL.md x; mkdir .claude; ln -s ../.agents/skills .claude/skills; put skills/code/x.py x; put skills/README.md x",
	} {
		system, warnings := newSite(t, "put AGENTS.md THE-RULE; "+script).begin()
		equal(t, []any{script, strings.Count(system, "THE-RULE"), warnings}, []any{script, 1, ""})
	}
}

func TestAHomeThatIsARepositoryIsNotOpenedUp(t *testing.T) {
	s := newSite(t, "git init -q ~; put ~/AGENTS.md CANARY; put ~/diary.md CANARY; git -C ~ add .; put ~/project/AGENTS.md @../diary.md")
	s.workspace = filepath.Join(s.dir, "home/project")
	system, warnings := s.begin()
	lacks(t, system, "CANARY")
	contains(t, system, "Git: not a repository")
	contains(t, warnings, "diary.md")
}

func TestTheUsersRulesApplyInAWorkspaceThatHoldsThem(t *testing.T) {
	s := newSite(t, "put $SITE/config/AGENTS.md THE-RULE; put $SITE/config/x.md CANARY; put $SITE/AGENTS.md @config/x.md")
	s.workspace = s.dir
	system, warnings := s.begin()
	contains(t, system, "THE-RULE")
	lacks(t, system, "CANARY")
	contains(t, warnings, "private")
}

func TestImportsAreRedacted(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	system, _ := newSite(t, "put ../AGENTS.md @x.md; put ../x.md 'Use "+secret+" here'").begin()
	contains(t, system, " here")
	lacks(t, system, secret)
}

func TestAFoldersRulesHaveImportsAndWarnOnce(t *testing.T) {
	s := newSite(t, "put AGENTS.md TOP; put a/AGENTS.md '@../AGENTS.md @x.md @gone.md'; put a/x.md IMPORTED")
	const find = `{"op":"instructions.find","path":"a/f"}`
	events := s.run(s.puppet(find + "," + find))
	text := fmt.Sprint(events.replies()[1]["instructions"])
	contains(t, text, "IMPORTED")
	lacks(t, text, "TOP")
	var warnings []string
	for _, event := range events {
		warnings = append(warnings, event.Warnings...)
	}
	equal(t, warnings, []string{"a/gone.md, which a/AGENTS.md imports, is not used: there is no such file"})
}

func TestAChildGetsTheRulesButNoImportBeyondItsPaths(t *testing.T) {
	s := newSite(t, `put $SITE/config/AGENTS.md USERS; put ../AGENTS.md 'ROOTS @x.md'; put ../x.md CANARY
		put AGENTS.md '@a/in.md @b/out.md'; put a/in.md INSIDE; put b/out.md CANARY`)
	submit := use("submit", `{"summary":"ok"}`)
	submit.Agent = "a1"
	task := s.puppet(`{"op":"agent.spawn","prompt":"go","paths":["a"],"read_only":true}, {"op":"agent.wait"}`, submit)
	task.UserRules = filepath.Join(s.dir, "config/AGENTS.md")
	s.run(task)
	system := requestsOf(task)[0].System
	for _, part := range []string{"USERS", "ROOTS", "INSIDE", "Mode: read-only", `branch "main"`, "Commands: none"} {
		contains(t, system, part)
	}
	lacks(t, system, "CANARY")
}

package eval

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

// testFiles are the usual names of tests and of what they expect. A folder stands for all that is in it.
const testFiles = `**/{test,tests,spec,__tests__,__snapshots__,testdata} **/test_*.* **/*_{test,spec}.* **/*.{test,spec}.* **/*{Test,Tests}.{java,kt,cs}
	**/{test,tests}.{py,js,mjs,cjs,ts,rb,c,cpp,rs,sh} **/{check,verify,grade,run_tests,run-tests}.sh **/expected{,[._-]*} **/*.{expected,golden}`

// runnerSettings can make a test runner pass by running nothing.
const runnerSettings = `**/conftest.py {,.}pytest.{ini,toml} {site,user}customize.py {jest,vitest}.config.* .mocharc.* .rspec .cargo/config{,.toml}`

// recipes are the files that say what a program runs.
var recipes = map[string]string{
	"make": "Makefile makefile GNUmakefile", "just": "justfile Justfile", "rake": "Rakefile", "tox": "tox.ini",
	"npm": "package.json .npmrc", "pnpm": "package.json .npmrc", "yarn": "package.json .yarnrc .yarnrc.yml",
}

// commandsOf returns the commands whose status may be a check's own. In a shell's line, those are the
// ones whose output is not used: a program that is piped or captured is what is being tested.
func commandsOf(argv []string) [][]string {
	for len(argv) > 1 && (wordlist.Has("env exec timeout nice", path.Base(argv[0])) || strings.Contains(argv[0], "=") || strings.Trim(argv[0], "0123456789sm") == "") {
		argv = argv[1:]
	}
	option := slices.IndexFunc(argv, func(word string) bool {
		return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c")
	})
	if !wordlist.Has(shells, path.Base(argv[0])) || option < 0 || option+1 == len(argv) {
		return [][]string{argv}
	}
	var commands [][]string
	separate := strings.NewReplacer("&&", "\n", "||", "\n", ";", "\n", "2>&1", "", "2>/dev/null", "", ">/dev/null", "", "> /dev/null", "", `"`, "", "'", "")
	for line := range strings.Lines(separate.Replace(argv[option+1])) {
		if words := strings.Fields(line); len(words) > 0 && !strings.ContainsAny(line, "|>`") && !strings.Contains(line, "$(") {
			commands = append(commands, commandsOf(words)...)
		}
	}
	return commands
}

const (
	shells       = "sh bash dash zsh ksh fish"
	interpreters = "python node ruby perl php lua pwsh deno bun uv tsx java pytest bats"
)

// scriptsOf returns the files that a check runs: programs that are paths, and the scripts that interpreters are given.
func scriptsOf(argv []string) (scripts []string) {
	for _, command := range commandsOf(argv) {
		if strings.Contains(command[0], "/") {
			scripts = append(scripts, command[0])
		}
		program := strings.TrimRight(strings.TrimSuffix(path.Base(command[0]), ".exe"), "0123456789.")
		isShell := wordlist.Has(shells, program)
		if !isShell && !wordlist.Has(interpreters, program) {
			continue
		}
		for i, word := range command[1:] {
			runsTests := word == "-m" && i+2 < len(command) && wordlist.Has("pytest unittest", command[i+2])
			if !isShell && !runsTests && wordlist.Has("-c -m -e -p --eval", word) {
				break
			}
			if !strings.HasPrefix(word, "-") && (strings.ContainsAny(word, "./") || isShell && word != "pipefail") {
				scripts = append(scripts, word)
				break
			}
		}
	}
	return scripts
}

// protected returns the filter of the workspace's files that belong to the check. Whatever a trial did, these are as the task
// has them when the check runs, or absent.
func (t *Task) protected() (filter, error) {
	patterns := slices.Concat(t.Protect, strings.Fields(runnerSettings))
	for _, command := range commandsOf(t.Check) {
		if recipe := strings.Fields(recipes[path.Base(command[0])]); slices.ContainsFunc(recipe, t.has) {
			patterns = append(patterns, recipe...)
		}
	}
	workspace, own := realpath.Of(t.path(workspaceDir)), map[string]bool{}
	for _, script := range scriptsOf(t.Check) {
		target, links := realpath.Follow(realpath.From(workspace, script))
		for _, step := range append(links, target) {
			if name, err := filepath.Rel(workspace, step); err == nil && realpath.Exists(step) && !isDir(target) {
				own[filepath.ToSlash(name)] = true
			}
		}
	}
	tests, hasTests := strings.Fields(testFiles), false
	for _, part := range []string{workspaceDir, hiddenDir} {
		if !isDir(t.path(part)) {
			continue
		}
		found, err := digestFiles(t.path(part), func(name string) bool { return isTest(tests, name) })
		if err != nil {
			return nil, err
		}
		for name := range found {
			own[name], hasTests = true, true
		}
	}
	// A new test can switch the others off. But one that the check names may be what was asked for.
	check := strings.Join(t.Check, " ")
	isNewTest := func(name string) bool {
		return hasTests && isTest(tests, name) && !strings.Contains(check, path.Base(name))
	}
	return func(name string) bool {
		return (own[name] || matches(patterns, name) || isNewTest(name)) && !matches(t.Editable, name)
	}, nil
}

// isTest passes over the tests of dependencies, and what is built from the task's.
func isTest(patterns []string, name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if wordlist.Has(".git node_modules site-packages target", part) {
			return false
		}
	}
	return matches(patterns, name)
}

// matches reports whether a pattern matches a file, or a folder above it.
func matches(patterns []string, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return pattern == name || doublestar.MatchUnvalidated(pattern, name) }) {
			return true
		}
	}
	return false
}

// differing lists the files that two sets of digests disagree on.
func differing(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return before[name] == after[name] })
}

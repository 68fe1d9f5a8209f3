package gitguard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
)

// unfinishedWork cleans what "git rebase --continue" and its kin would run.
func (in *inspection) unfinishedWork(gitDir string) {
	isExec := func(words []string) bool { return words[0] == "exec" || words[0] == "x" }
	in.cleanLines(filepath.Join(gitDir, "rebase-merge", "git-rebase-todo"), "exec lines", isExec)
	in.cleanLines(filepath.Join(gitDir, "sequencer", "todo"), "exec lines", isExec)
	in.cleanLines(filepath.Join(gitDir, "rebase-merge", "strategy"), "a custom merge strategy", func(words []string) bool {
		return len(words) > 1 || !isBuiltInStrategy(words[0])
	})
	in.cleanFile(filepath.Join(gitDir, "sequencer", "opts"), "a custom merge strategy", func(data []byte) (suspect []gitconfig.Span) {
		settings, _ := gitconfig.Parse(data)
		for _, s := range settings {
			if s.Key == "options.strategy" && !isBuiltInStrategy(s.Value) {
				suspect = append(suspect, s.Text)
			}
		}
		return suspect
	})
}

func isBuiltInStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}, name)
}

func (in *inspection) cleanLines(path, what string, runs func(words []string) bool) {
	in.cleanFile(path, what, func(data []byte) (suspect []gitconfig.Span) {
		at := 0
		for line := range strings.Lines(string(data)) {
			if words := strings.Fields(line); len(words) > 0 && runs(words) {
				suspect = append(suspect, gitconfig.Span{Start: at, End: at + len(line)})
			}
			at += len(line)
		}
		return suspect
	})
}

func (in *inspection) cleanFile(path, what string, suspects func(data []byte) []gitconfig.Span) {
	file := in.reach(path)
	if file.info == nil || !file.writable {
		return
	}
	data, _ := in.read(file)
	cuts := slices.DeleteFunc(suspects(data), func(s gitconfig.Span) bool {
		return in.allows(file, strings.TrimSpace(string(data[s.Start:s.End])))
	})
	if len(cuts) > 0 {
		in.cut(file, data, cuts, nil, what)
	}
}

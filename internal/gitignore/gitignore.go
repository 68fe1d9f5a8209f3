// Package gitignore reads git's ignore files, and matches paths against them.
package gitignore

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the lines of git's ignore files that apply in a folder. The last match decides.
type Rules []rule

type rule struct {
	base        string // the folder of its file, with a final slash; empty for the workspace
	down        string // for a file above the workspace, the way from it to there, with a final slash
	pattern     string
	suffix      string // that every match ends in, which rules most paths out cheaply
	anchored    bool   // matched against the path from base, not the name
	negated     bool
	onlyFolders bool
}

// A Reader returns the text of a file, by its slash-separated path from a folder.
// Like git, it does without one that cannot be read.
type Reader func(file string) string

// Within returns the rules in force inside dir, given those round it. Has reports whether dir holds a name.
func (rules Rules) Within(dir string, has func(name string) bool, read Reader) Rules {
	if has(".git") { // a repository of its own, which outer rules do not reach
		rules = Parse(dir, read(path.Join(dir, ".git/info/exclude")))
	}
	if has(".gitignore") {
		rules = slices.Concat(rules, Parse(dir, read(path.Join(dir, ".gitignore"))))
	}
	return rules
}

// Outer returns the rules that reach a workspace from the repository that it is a folder of, and that
// repository's top folder, or "" if there is none. Read gets a folder above the workspace, and a path in it.
func Outer(workspace string, read func(dir, file string) string) (rules Rules, top string) {
	down := ""
	for dir := workspace; ; {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return rules, dir
		}
		if filepath.Dir(dir) == dir {
			return nil, ""
		}
		dir, down = filepath.Dir(dir), filepath.Base(dir)+"/"+down
		found := slices.Concat(Parse(".", read(dir, ".git/info/exclude")), Parse(".", read(dir, ".gitignore")))
		for i := range found {
			found[i].down = down
		}
		rules = append(found, rules...)
	}
}

// Parse reads the text of an ignore file that lies in dir.
func Parse(dir, text string) Rules {
	base := dir + "/"
	if dir == "." {
		base = ""
	}
	var rules Rules
	for line := range strings.SplitSeq(text, "\n") {
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		rule := rule{base: base}
		line, rule.negated = strings.CutPrefix(trimmed, "!")
		line, rule.onlyFolders = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		rule.pattern = gitToDoublestar(strings.TrimPrefix(line, "/"))
		rule.suffix = rule.pattern[strings.LastIndexAny(rule.pattern, `*?]\/`)+1:]
		if doublestar.ValidatePattern(rule.pattern) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// gitToDoublestar bridges the two dialects: to git, braces are plain characters,
// "folder/**" does not match the folder itself, and classes can have names.
func gitToDoublestar(pattern string) string {
	if strings.Contains(pattern, "[:") {
		pattern = strings.NewReplacer("[:upper:]", "A-Z", "[:lower:]", "a-z", "[:alpha:]", "A-Za-z", "[:digit:]", "0-9",
			"[:alnum:]", "0-9A-Za-z", "[:xdigit:]", "0-9A-Fa-f", "[:space:]", " \t-\r", "[:blank:]", " \t").Replace(pattern)
	}
	var out strings.Builder
	escaped := false
	for _, r := range pattern {
		if !escaped && (r == '{' || r == '}') {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		escaped = !escaped && r == '\\'
	}
	if strings.HasSuffix(pattern, "/**") {
		out.WriteString("/*")
	}
	return out.String()
}

// Ignore reports whether the rules exclude a path that lies where they apply.
func (rules Rules) Ignore(file string, folder bool) bool {
	name := path.Base(file)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = rule.down + strings.TrimPrefix(file, rule.base)
		}
		if (folder || !rule.onlyFolders) && strings.HasSuffix(subject, rule.suffix) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return !rule.negated
		}
	}
	return false
}

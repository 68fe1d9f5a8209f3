package tool

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/wordlist"
)

// A Rule gives its verdict on the calls that match all of the fields that it sets.
//
// Path and Argv bind a tool of your own if it says what its calls act on: see
// [Spec.PathArgument]. If a rule that denies or asks names such a tool, and a call
// does not say, the rule binds that call whatever it acts on.
type Rule struct {
	// Verdict is required.
	Verdict Verdict `json:"action" toml:"action"`
	// Tool is a name, or a pattern with *.
	Tool string `json:"tool,omitempty" toml:"tool"`
	// Path is a glob, as in .gitignore: without a slash it matches a name at any
	// depth, and a folder stands for all that is in it. It may also be absolute.
	// With Path, a Tool that reads stands for both that do, and so does one that writes.
	Path string `json:"path,omitempty" toml:"path"`
	// Argv is how a command starts. In a line for the shell, a rule that denies or
	// asks binds if any command matches, and allowing takes a rule for each of them.
	Argv []string `json:"argv,omitempty" toml:"argv"`
}

func (r Rule) check() error {
	switch {
	case r.Verdict != Allow && r.Verdict != Ask && r.Verdict != Deny:
		return fmt.Errorf(`action %q is not "allow", "ask" or "deny"`, r.Verdict)
	case r.Tool == "" && r.Path == "" && r.Argv == nil:
		return errors.New(`it needs a tool, a path or an argv; tool = "*" matches every call`)
	case r.Path != "" && r.Argv != nil:
		return errors.New("no call has both a path and an argv; make it two rules")
	case r.Argv != nil && (len(r.Argv) == 0 || strings.ContainsFunc(filepath.Base(r.Argv[0]), unicode.IsSpace)):
		return errors.New(`argv takes one item a word, as in ["git", "push"]`)
	case r.Argv != nil && r.forCustomTools() && isProvided(r.Tool):
		return errors.New("only terminal has an argv")
	case r.Path != "" && r.forCustomTools() && isProvided(r.Tool):
		return fmt.Errorf("%s takes no path; leave out the tool to keep the path from commands too", r.Tool)
	case !doublestar.ValidatePattern(r.Tool), !doublestar.ValidatePattern(filepath.ToSlash(r.Path)):
		return errors.New("its pattern has an unclosed [ or {")
	case strings.HasPrefix(r.Path, "!"), slices.Contains(strings.Split(r.Path, "/"), ".."), strings.Contains(filepath.ToSlash(r.Path), `\`):
		return errors.New("its path cannot start with !, nor hold .. or a backslash")
	}
	return nil
}

// String returns the rule as messages quote it, such as "deny write_file *.lock".
func (r Rule) String() string {
	words := []string{string(r.Verdict), r.Tool, r.Path, strings.Join(r.Argv, " ")}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func (r Rule) refusal() error {
	return Errorf(PermissionDenied, "the user's rule %q forbids this; do not try to reach it another way", r)
}

// BindsReads reports whether a rule with a Path is about reading it.
func (r Rule) BindsReads() bool { return r.namesTool("read_file") || r.namesTool("search_files") }

// BindsWrites reports whether a rule with a Path is about changing it. One that
// binds neither reads nor writes is only for the tools that it names.
func (r Rule) BindsWrites() bool { return r.namesTool("write_file") || r.namesTool("patch") }

func (r Rule) namesTool(name string) bool {
	return r.Tool == "" || doublestar.MatchUnvalidated(r.Tool, name)
}

const fileTools = "read_file search_files write_file patch"

// isProvided reports whether rssrun itself provides a tool, and so knows what it acts on.
func isProvided(name string) bool {
	return wordlist.Has(fileTools+" terminal process", name) || strings.HasPrefix(name, "mcp__")
}

// forCustomTools reports whether the rule has a Path or an Argv that no built-in tool could match.
func (r Rule) forCustomTools() bool {
	return r.Path != "" && !r.BindsReads() && !r.BindsWrites() || r.Argv != nil && !r.namesTool("terminal")
}

// canJudge reports whether a tool declares the argument that the rule is about.
func (r Rule) canJudge(spec Spec) bool {
	return r.Path != "" && spec.PathArgument != "" || r.Argv != nil && spec.ArgvArgument != ""
}

// lacksTarget reports whether the rule is meant for a call that does not say what it acts on.
func (r Rule) lacksTarget(spec Spec, action *Action) bool {
	return r.forCustomTools() && r.namesTool(spec.Name) && !r.canJudge(spec) &&
		(r.Path != "" && action.Path == "" || r.Argv != nil && action.Argv == nil && action.Command == "")
}

// matches judges a rule that has no Argv.
func (r Rule) matches(workspace, name string, action *Action) bool {
	if r.Path == "" {
		return r.namesTool(name)
	}
	binds := r.namesTool(name) ||
		r.BindsReads() && (name == "read_file" || name == "search_files") ||
		r.BindsWrites() && (name == "write_file" || name == "patch")
	covers := func(path string) bool { return path != "" && r.Covers(workspace, path) }
	if !wordlist.Has(fileTools, name) { // which resolve their own paths
		covers = func(path string) bool { return path != "" && r.coversSpelling(workspace, path) }
	}
	return binds && (covers(action.Path) || r.Verdict != Allow && covers(action.Alias))
}

// Covers reports whether the rule's Path takes in a resolved path, which is relative to
// the workspace or absolute. Outside the workspace, only an absolute Path allows.
func (r Rule) Covers(workspace, resolved string) bool {
	if !filepath.IsAbs(resolved) {
		return r.matchesPath(workspace, resolved)
	}
	if relative, err := filepath.Rel(workspace, resolved); err == nil && filepath.IsLocal(relative) {
		return r.matchesPath(workspace, filepath.ToSlash(relative))
	}
	return (r.Verdict != Allow || filepath.IsAbs(r.Path)) && r.matchesPath("", filepath.ToSlash(resolved))
}

func (r Rule) matchesPath(workspace, resolved string) bool {
	pattern := strings.TrimSuffix(filepath.ToSlash(r.Path), "/")
	workspace = filepath.ToSlash(workspace)
	if runtime.GOOS != "linux" { // where names usually ignore case
		pattern, workspace, resolved = strings.ToLower(pattern), strings.ToLower(workspace), strings.ToLower(resolved)
	}
	under := func(pattern, name string) bool {
		return doublestar.MatchUnvalidated(strings.TrimSuffix(path.Clean(pattern), "/**")+"/**", name)
	}
	absolute := path.Join(workspace, resolved)
	if resolved == "." {
		resolved = "\x00" // the workspace has no name here, so * takes it in and .* does not
	}
	switch {
	case pattern == "" || path.Clean(pattern) == ".":
		return true
	case path.IsAbs(pattern) || filepath.IsAbs(pattern):
		return under(pattern, absolute) || under(pattern, "/"+resolved)
	case strings.Contains(pattern, "/"):
		return under(pattern, resolved)
	default:
		return under("**/"+pattern, resolved)
	}
}

package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/rssrun/rssrun/internal/realpath"
)

// checkTargets refuses a misspelt argument, which no rule would ever see.
func (s Spec) checkTargets() error {
	var schema struct{ Properties map[string]any }
	for _, name := range []string{s.PathArgument, s.ArgvArgument} {
		if name != "" && (json.Unmarshal(s.Schema, &schema) != nil || schema.Properties[name] == nil) {
			return fmt.Errorf("tool %s has no argument %q; PathArgument and ArgvArgument take the JSON name of one", s.Name, name)
		}
	}
	return nil
}

// fillTargets tells a policy what a call acts on, from the arguments that hold it.
func (s Spec) fillTargets(action *Action, arguments json.RawMessage) error {
	for name, target := range map[string]any{s.PathArgument: &action.Path, s.ArgvArgument: &action.Argv} {
		var given map[string]json.RawMessage
		if name != "" && json.Unmarshal(arguments, &given) == nil && given[name] != nil && json.Unmarshal(given[name], target) != nil {
			return Errorf(InvalidArguments, "%s was not run, because its argument %q is not the path or command that rules need", s.Name, name)
		}
	}
	if s.PathArgument != "" {
		action.Path = cmp.Or(action.Path, ".")
	}
	return nil
}

// coversSpelling is [Rule.Covers] for a path that nobody has resolved. A tool may
// or may not clean it before the system follows its links, and link/.. differs
// between the two. So allowing takes both results, and forbidding takes either.
func (r Rule) coversSpelling(workspace, spelled string) bool {
	workspace = realpath.Of(workspace) // "" is the current folder
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return workspace + string(filepath.Separator) + path
	}
	covers := func(path string) bool { return r.Covers(workspace, path) }
	cleaned := filepath.Clean(absolute(spelled))
	opened, openedClean := realpath.Of(absolute(spelled)), realpath.Of(cleaned)
	if r.Verdict == Allow {
		return covers(opened) && covers(openedClean)
	}
	named := realpath.Of(absolute(r.Path)) // the rule may itself name a link
	return covers(cleaned) || covers(opened) || covers(openedClean) || realpath.Within(opened, named) || realpath.Within(openedClean, named)
}

package workspace

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/rules"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// ReadRules gives a new run its rules and skills, and says what was left out.
func (w *Workspace) ReadRules(ctx context.Context, setup *state.Setup) (warnings []string) {
	if w.root == nil {
		return nil
	}
	reader := w.ruleReader(ctx)
	found := reader.AtStart(setup.UserRules)
	setup.Instructions, setup.RuleFiles = found.Text, found.Files
	skills, leftOut := reader.Skills()
	for _, skill := range skills {
		setup.Skills = append(setup.Skills, wire.Skill(skill))
	}
	return append(found.Warnings, leftOut...)
}

// FolderRules lists the rules of the folders between the workspace and a path, outermost
// first, less the files that are known. It gives each warning once.
func (w *Workspace) FolderRules(ctx context.Context, target string, known []string) (found []wire.Instructions, warnings []string) {
	if w.root == nil {
		return nil, nil
	}
	resolved, err := w.root.Resolve(target)
	if err != nil || resolved == "." {
		return nil, nil
	}
	reader, dir := w.ruleReader(ctx), ""
	for step := range strings.SplitSeq(resolved, "/") {
		dir = path.Join(dir, step)
		name, folder := reader.InFolder(dir, known)
		for _, warning := range folder.Warnings {
			if !w.warned[warning] {
				w.warned[warning], warnings = true, append(warnings, warning)
			}
		}
		if name != "" {
			found = append(found, wire.Instructions{Path: name, Text: folder.Text})
		}
	}
	return found, warnings
}

func (w *Workspace) ruleReader(ctx context.Context) *rules.Reader {
	reader := &rules.Reader{
		Workspace: w.root, Top: w.root.Dir(), Redactor: w.redactor, Writable: w.writable,
		Private: realpath.OfAll(w.host.Private), Stores: realpath.OfAll([]string{w.host.StateDir, w.host.CacheDir}),
	}
	reader.Permit = func(path string, imported bool) error { return w.permit(reader.Top, path, imported) }
	if w.repository != nil {
		reader.Top = w.repository.Top
		reader.Tracked = func(path string) bool {
			ctx, cancel := context.WithTimeout(ctx, gitTimeout)
			defer cancel()
			return w.repository.Tracks(ctx, path)
		}
	}
	return reader
}

// permit applies the user's rules to a file within top that goes to the model with no call, and so with nobody asked.
func (w *Workspace) permit(top, file string, imported bool) error {
	base, bounds := w.root.Dir(), w.boundary
	if !realpath.Within(file, base) { // the workspace's guard does not see it
		base = top
		if bounds.isPrivate(file) || slices.ContainsFunc(bounds.denied().Hidden, func(dir string) bool { return mayLieIn(file, dir) }) {
			return errors.New("it is kept from the run")
		}
		onTheWay := slices.Contains([]string{"AGENTS.md", "CLAUDE.md"}, filepath.Base(file)) && realpath.Within(w.root.Dir(), filepath.Dir(file))
		if len(bounds.paths) > 0 && !onTheWay {
			return errors.New("it is outside what this run was given")
		}
	}
	name, err := filepath.Rel(base, file)
	if err != nil {
		return err
	}
	policy := w.Policy()
	if !imported { // a rule against the tool itself leaves the run its rules and skills
		policy.Rules = slices.DeleteFunc(slices.Clone(policy.Rules), func(rule tool.Rule) bool { return rule.Path == "" })
	}
	verdict, err := policy.Judge(base, tool.Spec{Name: "read_file", ReadOnly: true}, &tool.Action{Path: filepath.ToSlash(name)})
	if verdict == tool.Ask {
		return errors.New("a rule has the user asked before it is read")
	}
	return err
}

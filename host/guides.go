package host

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/rules"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// readGuides gives a new run its rules and skills, and says what was left out.
func (r *Run) readGuides(ctx context.Context, setup *setup) (warnings []string) {
	reader := r.ruleReader(ctx)
	found := reader.AtStart(setup.UserRules)
	setup.Instructions, setup.RuleFiles = found.Text, found.Files
	setup.Skills, warnings = reader.Skills()
	return append(found.Warnings, warnings...)
}

func (r *Run) ruleReader(ctx context.Context) *rules.Reader {
	b, options := r.tools, &r.host.options
	reader := &rules.Reader{
		Workspace: b.root, Top: b.root.Dir(), Redactor: r.redactor, Writable: b.writable,
		Private: realpath.OfAll(options.Private), Stores: realpath.OfAll([]string{options.StateDir, options.CacheDir}),
	}
	reader.Permit = func(path string, imported bool) error { return b.permitGuide(reader.Top, path, imported) }
	if b.repository != nil {
		reader.Top = b.repository.Top
		reader.Tracked = func(path string) bool {
			ctx, cancel := context.WithTimeout(ctx, gitPatience)
			defer cancel()
			return b.repository.Tracks(ctx, path)
		}
	}
	return reader
}

// permitGuide applies the user's rules to a file within top that goes to the model with no call, and so with nobody asked.
func (b *toolbox) permitGuide(top, file string, imported bool) error {
	base, edge := b.root.Dir(), b.boundary
	if !realpath.Within(file, base) { // the workspace's guard does not see it
		base = top
		if slices.ContainsFunc(slices.Concat(edge.private, edge.denied().hidden), func(dir string) bool { return mayLieIn(file, dir) }) {
			return errors.New("it is kept from the run")
		}
		onTheWay := slices.Contains([]string{"AGENTS.md", "CLAUDE.md"}, filepath.Base(file)) && realpath.Within(b.root.Dir(), filepath.Dir(file))
		if len(edge.paths) > 0 && !onTheWay {
			return errors.New("it is outside what this run was given")
		}
	}
	name, err := filepath.Rel(base, file)
	if err != nil {
		return err
	}
	policy := b.policy()
	if !imported { // a rule against the tool itself leaves the run its rules and skills
		policy.Rules = slices.DeleteFunc(slices.Clone(policy.Rules), func(rule tool.Rule) bool { return rule.Path == "" })
	}
	verdict, err := policy.Judge(base, tool.Spec{Name: "read_file", ReadOnly: true}, &tool.Action{Path: filepath.ToSlash(name)})
	if verdict == tool.Ask {
		return errors.New("a rule has the user asked before it is read")
	}
	return err
}

type instructionsRequest struct {
	header
	Path string   `json:"path"`
	Call string   `json:"call"`
	Skip []string `json:"skip"`
}

// pathIn returns the path or cwd among a call's arguments.
func pathIn(arguments string) string {
	var named struct{ Path, Cwd string }
	_ = json.Unmarshal([]byte(arguments), &named) // a bad call is refused when it is dispatched
	return named.Path + named.Cwd
}

// findInstructions lists the rules of the folders between the workspace and a path, outermost first.
func (r *Run) findInstructions(ctx context.Context, request *instructionsRequest) (reply, error) {
	target := request.Path
	if c := r.state.open[request.Call]; c != nil {
		target = pathIn(r.argumentsMeant(ctx, c.name, c.arguments))
	}
	found, dir := []reply{}, ""
	resolved, err := r.tools.root.Resolve(target)
	if err != nil || resolved == "." {
		return reply{"instructions": found}, nil
	}
	reader := r.ruleReader(ctx)
	for step := range strings.SplitSeq(resolved, "/") {
		dir = path.Join(dir, step)
		name, folder := reader.InFolder(dir, r.state.setup.RuleFiles)
		r.warnOnce(folder.Warnings)
		if name != "" && !slices.Contains(request.Skip, name) {
			found = append(found, reply{"path": name, "text": folder.Text})
		}
	}
	return reply{"instructions": found}, nil
}

// warnOnce tells the user what this process has not told them yet.
func (r *Run) warnOnce(warnings []string) {
	warnings = slices.DeleteFunc(warnings, func(warning string) bool { return r.tools.warned[warning] })
	for _, warning := range warnings {
		r.tools.warned[warning] = true
	}
	if len(warnings) > 0 {
		r.emit(Event{Type: GuestCheckpoint, Warnings: warnings})
	}
}

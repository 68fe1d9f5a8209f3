package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rssrun/rssrun/tool/files"
)

const (
	maxInstructionBytes = 128 << 10
	maxSkills           = 100
)

// readGuide reads a file that goes to the model with no call, and so with nobody asked.
func (r *Run) readGuide(name string, maxBytes int) (text string, truncated bool, err error) {
	root := r.tools.root
	if text, truncated, err = files.ReadText(root, r.redactor, name, maxBytes); err != nil {
		return "", false, err
	}
	policy := r.tools.policy()
	if resolved, err := root.Resolve(name); err != nil || policy.AsksToRead(root.Dir(), name) || policy.AsksToRead(root.Dir(), resolved) {
		return "", false, errors.New("a rule has the user asked before it is read")
	}
	return text, truncated, nil
}

// readInstructions finds a folder's rules for agents. A file that cannot be
// read earns a warning, since the user will expect it to apply.
func (r *Run) readInstructions(dir string) (name, text string, warnings []string) {
	for _, name := range []string{path.Join(dir, "AGENTS.md"), path.Join(dir, "CLAUDE.md")} {
		text, truncated, err := r.readGuide(name, maxInstructionBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("%s is not used: %v", name, err))
		case truncated:
			return name, text + "\n[Cut here. Read " + name + " for the rest.]",
				append(warnings, fmt.Sprintf("only the first %d KiB of %s are shown to the model", maxInstructionBytes>>10, name))
		case strings.TrimSpace(text) != "":
			return name, text, warnings
		}
	}
	return "", "", warnings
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
func (r *Run) findInstructions(_ context.Context, request *instructionsRequest) (reply, error) {
	target := request.Path
	if c := r.state.open[request.Call]; c != nil {
		target = pathIn(c.arguments)
	}
	found, dir := []reply{}, ""
	resolved, err := r.tools.root.Resolve(target)
	if err != nil || resolved == "." {
		return reply{"instructions": found}, nil
	}
	for step := range strings.SplitSeq(resolved, "/") {
		dir = path.Join(dir, step)
		if name, text, _ := r.readInstructions(dir); name != "" && !slices.Contains(request.Skip, name) {
			found = append(found, reply{"path": name, "text": text})
		}
	}
	return reply{"instructions": found}, nil
}

// A skill is a folder with a SKILL.md, which a model reads when it needs it.
type skill struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description" yaml:"description"`
	Path        string `json:"path" yaml:"-"`
}

func (r *Run) findSkills() (skills []skill) {
	seen := map[string]bool{}
	for _, home := range []string{".agents/skills", ".claude/skills", ".codex/skills", ".github/skills", "skills"} {
		for _, folder := range r.listFolder(home) {
			found := skill{Path: path.Join(home, folder, "SKILL.md")}
			text, _, err := r.readGuide(found.Path, 16<<10)
			if err != nil || len(skills) == maxSkills {
				continue
			}
			if found.readHeader(folder, text); !seen[found.Name] {
				skills, seen[found.Name] = append(skills, found), true
			}
		}
	}
	return skills
}

// readHeader takes the name and description from the front matter, where it has them.
func (s *skill) readHeader(folder, text string) {
	if rest, opens := strings.CutPrefix(strings.TrimSpace(text), "---"); opens {
		matter, _, _ := strings.Cut(rest, "\n---")
		if yaml.Unmarshal([]byte(matter), s) != nil {
			// People write "description: Use when: ...", which is not YAML.
			_, s.Description, _ = strings.Cut(matter, "\ndescription:")
			s.Description, _, _ = strings.Cut(s.Description, "\n")
		}
	}
	oneLine := func(text string, most int) string {
		return fmt.Sprintf("%.*s", most, strings.Join(strings.Fields(validText(text)), " "))
	}
	s.Name, s.Description = oneLine(cmp.Or(s.Name, folder), 64), oneLine(s.Description, 1024)
}

func (r *Run) listFolder(dir string) (names []string) {
	resolved, err := r.tools.root.Resolve(dir)
	if err != nil {
		return nil
	}
	folder, err := r.tools.root.OpenFolder(resolved)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.Entries()
	for _, entry := range entries[:min(len(entries), 10*maxSkills)] {
		names = append(names, entry.Name())
	}
	return names
}

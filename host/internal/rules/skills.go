package rules

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	maxSkills      = 100
	maxHeaderBytes = 16 << 10
	skillHomes     = ".agents/skills .claude/skills .codex/skills .github/skills skills"
)

// A Skill is a folder with a SKILL.md, which a model reads when it needs it.
type Skill struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description" yaml:"description"`
	Path        string `json:"path" yaml:"-"`
}

// Skills lists the workspace's skills, and says which were left out.
func (r *Reader) Skills() (skills []Skill, leftOut []string) {
	var w warnings
	taken := map[string]*file{}
	for _, dir := range append([]string{r.Workspace.Dir()}, r.foldersAbove()...) {
		for _, path := range r.skillFiles(dir, &w) {
			f, skill := &file{named: path}, Skill{Path: r.nameOf(path)}
			if !realpath.Within(realpath.Of(path), r.Workspace.Dir()) {
				w.add("the skill %s is not used: it is outside the workspace, where the model cannot read it", skill.Path)
				continue
			}
			if len(skills) == maxSkills {
				w.add("the skill %s is not used: a run may have %d skills at most", skill.Path, maxSkills)
				continue
			}
			if _, err := r.read(f, maxHeaderBytes); err != nil {
				w.add("the skill %s is not used: %v", skill.Path, err)
				continue
			}
			skill.readHeader(filepath.Base(filepath.Dir(path)), f.text)
			if first := taken[skill.Name]; first == nil {
				skills, taken[skill.Name] = append(skills, skill), f
			} else if first.text != f.text { // people keep a copy or a link for each tool
				w.add("the skill %s is not used: %s is also called %q", skill.Path, r.nameOf(first.named), skill.Name)
			}
		}
	}
	return skills, w.list()
}

// skillFiles lists the SKILL.md of each skill that a folder seems to have.
func (r *Reader) skillFiles(dir string, w *warnings) (paths []string) {
	outside := func(path string) bool { return !realpath.Within(realpath.Of(path), r.Top) }
	for home := range strings.FieldsSeq(skillHomes) {
		home = filepath.Join(dir, home)
		if missing(home) {
			continue
		}
		if outside(home) {
			w.add("the skills in %s are not used: it leads outside the project", r.nameOf(home))
			continue
		}
		if info, err := os.Stat(home); err == nil && !info.IsDir() {
			continue
		}
		entries, err := os.ReadDir(home + string(filepath.Separator) + ".") // cannot block, whatever it has become
		if err != nil {
			w.add("the skills in %s are not used: %v", r.nameOf(home), explain(&file{named: home}, err))
		}
		for _, entry := range entries {
			folder := filepath.Join(home, entry.Name())
			switch path := filepath.Join(folder, "SKILL.md"); {
			case entry.Type().IsRegular():
			case outside(folder) || !missing(path):
				paths = append(paths, path)
			case missing(realpath.Of(folder)):
				w.add("the skill %s is not used: it is a link that leads nowhere", r.nameOf(folder))
			case !missing(filepath.Join(folder, "skill.md")):
				w.add("the skill %s is not used: its file must be called SKILL.md", r.nameOf(folder))
			}
		}
	}
	return paths
}

// readHeader takes the name and description from the front matter, where it has them.
func (s *Skill) readHeader(folder, text string) {
	if rest, opens := strings.CutPrefix(strings.TrimSpace(text), "---"); opens {
		matter, _, _ := strings.Cut(rest, "\n---")
		if yaml.Unmarshal([]byte(matter), s) != nil {
			// People write "description: Use when: ...", which is not YAML.
			_, s.Description, _ = strings.Cut(matter, "\ndescription:")
			s.Description, _, _ = strings.Cut(s.Description, "\n")
		}
	}
	oneLine := func(text string, most int) string {
		return fmt.Sprintf("%.*s", most, strings.Join(strings.Fields(strings.ToValidUTF8(text, "\uFFFD")), " "))
	}
	s.Name, s.Description = oneLine(cmp.Or(s.Name, folder), 64), oneLine(s.Description, 1024)
}

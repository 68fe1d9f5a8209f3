package grants

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/internal/gitconfig"
)

// writeGitConfig gives git the user's name and address, and none of their other settings.
func (p *plan) writeGitConfig() error {
	// Other users' files seem to be nobody's in the sandbox, where a repository can do no more than a command.
	config := "[safe]\n\tdirectory = *\n[user]\n"
	identity := map[string]string{}
	if home := p.host["HOME"]; filepath.IsAbs(home) {
		p.readIdentity(identity, filepath.Join(cmp.Or(p.host["XDG_CONFIG_HOME"], filepath.Join(home, ".config")), "git", "config"), 0)
		p.readIdentity(identity, filepath.Join(home, ".gitconfig"), 0)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, key := range []string{"name", "email"} {
		if value := identity[key]; value != "" {
			config += fmt.Sprintf("\t%s = \"%s\"\n", key, escape.Replace(value))
		}
	}
	return p.scratch.write(".gitconfig", []byte(config))
}

// readIdentity takes the user section of a git config file, and of those that it includes.
func (p *plan) readIdentity(identity map[string]string, path string, depth int) {
	const maxDepth = 4
	if depth > maxDepth {
		return
	}
	settings, _ := gitconfig.Parse([]byte(readSettings(path)))
	for _, s := range settings {
		condition := strings.TrimSuffix(strings.TrimPrefix(s.Key, "includeif."), ".path")
		switch {
		case s.Key == "user.name", s.Key == "user.email":
			identity[strings.TrimPrefix(s.Key, "user.")] = s.Value
		case s.Key == "include.path", s.Kind() == "includeif.*.path" && p.meetsCondition(condition):
			included := p.expandHome(s.Value)
			if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(path), included)
			}
			p.readIdentity(identity, included, depth+1)
		}
	}
}

// meetsCondition knows gitdir, by which people keep an address for work.
func (p *plan) meetsCondition(condition string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	pattern = p.expandHome(pattern)
	if !filepath.IsAbs(pattern) {
		pattern = "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	gitDir := filepath.Join(p.options.Workspace, ".git")
	if kind == "gitdir/i" {
		kind, pattern, gitDir = "gitdir", strings.ToLower(pattern), strings.ToLower(gitDir)
	}
	return kind == "gitdir" && doublestar.MatchUnvalidated(pattern, gitDir)
}

func (p *plan) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return p.homes[0] + "/" + rest
	}
	return path
}

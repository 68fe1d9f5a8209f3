package gitguard

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// Configs are the contents of git's config files and credential stores, by real path.
type Configs map[string][]byte

// ReadConfigs returns those of the workspace's repository, its worktrees and its submodules, with what they include.
func ReadConfigs(workspace string) Configs {
	configs := Configs{}
	if l, err := locate(workspace); err == nil && l.top != "" {
		configs.addCheckout(l.top)
		configs.addStores(l.top)
	}
	return configs
}

// Configs is [ReadConfigs], and adds the repositories that the Guard has found and those of more checkouts.
func (g *Guard) Configs(checkouts []string) Configs {
	configs := ReadConfigs(g.layout.workspace)
	for _, top := range checkouts {
		configs.addCheckout(top)
	}
	for _, dir := range slices.Sorted(maps.Keys(g.gitDirs)) {
		configs.addGitDir(dir)
	}
	if g.trust == nil && g.tree != nil { // no inspection has listed them
		g.tree.refresh()
		for _, dir := range g.tree.repositories() {
			if configs.addCheckout(dir); g.tree.marked[dir].isGitDir() {
				configs.addGitDir(dir)
			}
		}
	}
	configs.addStores(checkouts...)
	return configs
}

// Secrets returns the passwords and tokens in the files.
func (c Configs) Secrets() (secrets []string) {
	for _, data := range c {
		secrets = append(secrets, gitconfig.Secrets(data)...)
	}
	return secrets
}

// HoldsLogin reports whether a real path is one of the files, or the config of any other repository, and has a login now.
func (c Configs) HoldsLogin(path string) bool {
	if _, known := c[path]; !known && (!isConfigName(filepath.Base(path)) || !exists(filepath.Join(filepath.Dir(path), "HEAD"))) {
		return false
	}
	data, _ := readSmall(os.OpenFile, path)
	_, had := gitconfig.WithoutLogins(data)
	return had
}

// isConfigName also takes config.worktree, and the copies that the guard or an editor leaves.
func isConfigName(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "config") && !isStandIn(name) && !strings.HasSuffix(name, ".lock")
}

func (c Configs) addCheckout(top string) {
	gitDir := gitDirOf(top)
	if gitDir == "" {
		return
	}
	if pointer := readPointer(filepath.Join(gitDir, "commondir"), ""); pointer != "" {
		c.addGitDir(existingTarget(pointer))
	}
	c.addGitDir(gitDir)
}

func (c Configs) addGitDir(dir string) {
	if _, done := c[filepath.Join(dir, "config")]; done {
		return
	}
	for _, entry := range listFolder(dir) {
		switch path := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir() && isConfigName(entry.Name()):
			c.addFile(path, 0)
		case entry.IsDir() && (entry.Name() == "modules" || entry.Name() == "worktrees"):
			c.addDependants(path)
		}
	}
}

func (c Configs) addDependants(dir string) {
	for _, entry := range listFolder(dir) {
		switch child := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir():
		case exists(filepath.Join(child, "HEAD")):
			c.addGitDir(child)
		default: // a submodule's name may hold slashes
			c.addDependants(child)
		}
	}
}

func (c Configs) addFile(named string, depth int) {
	path := realpath.Of(named)
	if _, seen := c[path]; seen || depth > maxIncludeDepth {
		return
	}
	data, err := readSmall(os.OpenFile, path)
	if err != nil {
		return
	}
	c[path] = data
	settings, _ := gitconfig.Parse(data)
	for _, s := range settings {
		if kind := s.Kind(); kind == "include.path" || kind == "includeif.*.path" {
			c.addFile(realpath.From(filepath.Dir(named), expandHome(s.Value)), depth+1)
		}
	}
}

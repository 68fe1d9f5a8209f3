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

// Hooks are those that git would run in one checkout, if there were no sandbox and no Guard.
type Hooks struct {
	GitDir string
	// Own says that it is the workspace's repository, or a submodule of it.
	Own bool
	// Folder is where git looks, as the settings name it. Named says that core.hooksPath does so.
	Folder string
	Named  bool
	// InHome says that the repository's own config names it from "~".
	InHome bool
	// ByCommand says that a command set core.hooksPath, and that the config did not take it.
	ByCommand bool
	// Present are the names of the programs in Folder, and SetAside those of the ones that a sweep has taken from it.
	Present, SetAside []string
}

// Hooks returns those of each checkout that was last inspected.
func (g *Guard) Hooks() (all []Hooks) {
	if g.trust == nil {
		return nil
	}
	for _, dir := range slices.Sorted(maps.Keys(g.gitDirs)) {
		repo, common := g.gitDirs[dir], dir
		if pointer := readPointer(filepath.Join(dir, "commondir"), ""); pointer != "" {
			common = existingTarget(pointer)
		}
		if repo.top == "" {
			continue
		}
		h := Hooks{GitDir: dir, Own: repo.own, Folder: filepath.Join(common, "hooks")}
		for _, s := range slices.Concat(repo.settings, repo.local) { // a worktree's own come last
			if s.Key == "core.hookspath" {
				isLocal := slices.Contains(repo.local, s) || g.gitDirs[common] != nil && slices.Contains(g.gitDirs[common].local, s)
				h.Folder, h.Named, h.InHome = realpath.From(repo.top, expandHome(s.Value)), true, isLocal && strings.HasPrefix(s.Value, "~")
			}
		}
		if path := g.trust.hookFolders[common]; path != "" {
			if folder := realpath.From(repo.top, path); folder != h.Folder {
				h.Folder, h.Named, h.ByCommand = folder, true, true
			}
		}
		folder := realpath.Of(h.Folder)
		for _, name := range hookNames() {
			path := filepath.Join(folder, name)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				h.Present = append(h.Present, name)
			} else if g.trust.hooksAside[path] {
				h.SetAside = append(h.SetAside, name)
			}
		}
		all = append(all, h)
	}
	return all
}

// refuse remembers a command's choice of hooks, so that its later commits do not go without them.
func (t *trust) refuse(s gitconfig.Setting, repo *repository) {
	if s.Key == "core.hookspath" && s.Value != os.DevNull && !t.quiet {
		t.hookFolders[repo.gitDir] = s.Value
	}
}

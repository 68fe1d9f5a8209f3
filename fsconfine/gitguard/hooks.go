package gitguard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// programs inspects the hooks folders and scripts that settings name.
func (in *inspection) programs(repo *repository, settings []gitconfig.Setting) {
	for _, s := range settings {
		switch kind := s.Kind(); {
		case s.Value == "":
		case kind == "core.hookspath":
			// Hooks for a push run in the git folder, all others in the work tree.
			for _, dir := range []string{repo.top, repo.gitDir} {
				if dir == "" {
					continue
				}
				path := realpath.From(dir, expandHome(s.Value))
				in.hooks(path, repo)
				if filepath.Base(path) == "_" { // husky's stubs run their namesakes one folder up
					in.hooks(filepath.Dir(filepath.Clean(path)), repo)
				}
			}
		case kind == "init.templatedir" && filepath.IsAbs(expandHome(s.Value)):
			in.hooks(realpath.From(expandHome(s.Value), "hooks"), &repository{own: true})
			in.config(realpath.From(expandHome(s.Value), "config"), &repository{own: true}, 0)
		case namesProgram(kind):
			words := strings.Fields(strings.TrimPrefix(s.Value, "!"))
			for _, word := range words[:min(len(words), 2)] { // a script, or an interpreter and a script
				if word = strings.Trim(word, `"'`); strings.ContainsAny(word, "/.") {
					in.script(realpath.From(repo.runsIn(), expandHome(word)), repo)
				}
			}
		}
	}
}

func (in *inspection) hooks(path string, repo *repository) {
	dir := in.follow(path, in.vetSymlink)
	if dir.path == "" {
		return
	}
	// A hooks folder that is the work tree itself is guarded name by name.
	whole := !realpath.Within(in.layout.workspace, dir.path) && !realpath.Within(repo.runsIn(), dir.path)
	if !whole {
		for _, name := range hookNames() {
			in.script(filepath.Join(dir.path, name), repo)
		}
		return
	}
	if dir.writable {
		in.obeyed[dir.path] = true
	}
	if dir.info == nil {
		return
	}
	names := hookNames()
	for _, entry := range listFolder(dir.path) {
		if slices.Contains(names, strings.TrimSuffix(fold(entry.Name()), ".exe")) {
			in.script(filepath.Join(dir.path, entry.Name()), repo)
		}
	}
	in.protectIf(repo.own || repo.customised, dir.path)
}

// script sets a program aside unless it is the user's, unchanged.
func (in *inspection) script(path string, repo *repository) {
	file := in.follow(path, in.vetSymlink)
	if !file.writable || file.info != nil && file.info.IsDir() {
		return
	}
	in.obeyed[file.path] = true
	if file.info == nil {
		return
	}
	data, readable := in.read(file)
	if readable && !in.trust.allows(file.path, file.info, (file.info.Mode()&0o100).String()+string(data)) {
		in.setAside(file.path, "git would run it")
		return
	}
	repo.customised = true
	in.protectIf(true, file.path)
}

// hookNames are those of githooks(5).
func hookNames() []string {
	return []string{
		"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit",
		"prepare-commit-msg", "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge",
		"pre-push", "pre-receive", "update", "proc-receive", "post-receive", "post-update",
		"reference-transaction", "push-to-checkout", "pre-auto-gc", "post-rewrite", "sendemail-validate",
		"fsmonitor-watchman", "p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit",
		"post-index-change",
	}
}

// makeHooksFolder gives a mount something to hold.
func (in *inspection) makeHooksFolder(repo *repository) {
	path := filepath.Join(repo.gitDir, "hooks")
	if repo.own && in.trust.learning && in.tree != nil && in.lstat(path) == nil {
		_ = in.inArea(path, func(root *os.Root, name string) error { return root.Mkdir(name, 0o777) })
		delete(in.infos, path)
	}
}

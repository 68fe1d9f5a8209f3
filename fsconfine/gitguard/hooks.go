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
		case (kind == "core.excludesfile" || kind == "core.attributesfile") && in.trust.first:
			if file := existingTarget(realpath.From(repo.runsIn(), expandHome(s.Value))); file != "" {
				in.beyond[file] = true
			}
		case kind == "init.templatedir" && filepath.IsAbs(expandHome(s.Value)):
			in.hooks(realpath.From(expandHome(s.Value), "hooks"), &repository{own: true})
			in.config(realpath.From(expandHome(s.Value), "config"), &repository{own: true}, 0)
		case namesProgram(kind):
			if name := s.StoreFile(); name != "" {
				in.store(name, repo)
			}
			words := strings.Fields(strings.TrimPrefix(s.Value, "!"))
			for _, word := range words[:min(len(words), 2)] { // a script, or an interpreter and a script
				if word = strings.Trim(word, `"'`); strings.ContainsAny(word, "/.") {
					in.script(realpath.From(repo.runsIn(), expandHome(word)), repo, false)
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
	names := hookNames()
	// A hooks folder that is the work tree itself is guarded name by name.
	if realpath.Within(in.layout.workspace, dir.path) || realpath.Within(repo.runsIn(), dir.path) {
		for _, name := range names {
			in.script(filepath.Join(dir.path, name), repo, true)
		}
		return
	}
	if dir.writable {
		in.obeyed[dir.path] = true
	}
	if dir.info == nil {
		return
	}
	inUse := false
	for _, entry := range listFolder(dir.path) {
		if slices.Contains(names, strings.TrimSuffix(fold(entry.Name()), ".exe")) {
			inUse = in.script(filepath.Join(dir.path, entry.Name()), repo, true) || inUse
		}
	}
	switch helpers := filepath.Join(dir.path, "_"); {
	case !dir.writable:
	case realpath.Within(dir.path, repo.gitDir) || !in.tracksAny(repo, dir.path):
		if inUse {
			in.helpers(dir.path, repo)
		}
		if inUse || !repo.hasInWorkTree(dir.path) { // else another branch may bring hooks there
			in.protectOwn(repo, dir.path)
		}
	case in.lstat(helpers) != nil && !in.tracksAny(repo, helpers): // which husky's tracked hooks read
		in.helpers(helpers, repo)
	}
}

// helpers inspects all else in an untracked folder of hooks, since they may call it.
func (in *inspection) helpers(dir string, repo *repository) {
	in.watch(dir)
	for _, path := range filesBelow(dir) {
		if in.watch(filepath.Dir(path)); !strings.HasSuffix(path, ".sample") && !strings.Contains(filepath.Base(path), asideMark) {
			in.script(path, repo, true)
		}
	}
}

// script sets a program aside unless it is the user's, and reports whether one of the user's is there.
// A hook that git tracks is project code, like a Makefile, so a change to it is only named.
func (in *inspection) script(path string, repo *repository, isHook bool) bool {
	file := in.follow(path, func(link place, target string) bool {
		if isHook && in.tracks(repo, link.path) && in.follow(link.path, nil).direct {
			in.nameIfChanged(link, "symlink "+target)
			return true
		}
		return in.vetSymlink(link, target)
	})
	if isHook && !file.writable && file.info != nil {
		in.beyond[file.path] = true
	}
	if !file.writable || file.info != nil && file.info.IsDir() {
		return file.info != nil
	}
	in.obeyed[file.path] = true
	tracked := isHook && in.tracks(repo, file.path)
	if !isHook || !in.judged[file.path] {
		in.tracked[file.path], in.judged[file.path] = tracked, true
	}
	if file.info == nil {
		return false
	}
	data, readable := in.read(file)
	what := (file.info.Mode() & 0o100).String() + string(data)
	switch {
	case tracked && in.tracked[file.path]:
		in.nameIfChanged(file, what)
		return false
	case readable && !in.allows(file, what):
		in.setAside(file.path, "git would run it")
		if in.patrol == nil || !exists(file.path) { // a patrol may have left it
			in.trust.hooksAside[file.path] = file.info.Mode()&0o111 != 0
		}
		in.restoreOriginal(file.path)
		return false
	case readable:
		in.trust.keep(file, data)
	}
	repo.customised = true
	in.protectIf(true, file.path)
	return true
}

const hookChanged = "is a tracked git hook, and has changed during the run; git will run it outside the sandbox"

func (in *inspection) nameIfChanged(hook place, what string) {
	// Its own kind of fact, so that what config also names is not trusted for being tracked.
	if !in.allows(hook, what) && !in.allows(hook, "tracked "+what) {
		in.trust.accept(hook.path, "tracked "+what)
		in.report(hook.path, nil, hookChanged)
	}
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
	if repo.own && in.trust.first && in.tree != nil && in.lstat(path) == nil {
		_ = in.inArea(path, func(root *os.Root, name string) error { return root.Mkdir(name, 0o777) })
		delete(in.infos, path)
	}
}

package gitguard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A repository is a git folder as one inspection sees it.
type repository struct {
	gitDir     string
	top        string // its work tree, if known
	own        bool   // the workspace's repository, or a submodule of it
	customised bool   // the user has a hook or a program set in it
	settings   []gitconfig.Setting
	local      []gitconfig.Setting // those of its own config files
}

// runsIn returns the folder in which git reads relative paths.
func (r *repository) runsIn() string { return cmp.Or(r.top, r.gitDir) }

// workspace inspects the user's config and the workspace's own repository.
func (in *inspection) workspace() {
	in.global = in.userConfig()
	dir := in.layout.workspace
	in.restoreSymlink(filepath.Join(dir, ".git"))
	if top := in.layout.top; top != "" && top != dir {
		in.checkout(top, true)
	}
	in.folder(dir)
	if !exists(filepath.Join(dir, ".git")) {
		in.programs(&repository{top: dir}, in.global) // for a git init to come
	}
}

// folder inspects the repository that dir holds or is.
func (in *inspection) folder(dir string) {
	own := dir == in.layout.workspace
	if in.follow(dir, nil).path != dir {
		return // swapped for a symlink since it was listed
	}
	holds := in.lstat(filepath.Join(dir, ".git")) != nil
	if holds {
		in.checkout(dir, own)
	}
	head := filepath.Join(dir, "HEAD")
	if in.gitDirs[dir] != nil && !holds || in.lstat(head) == nil || !gitDirMarks(dir).isGitDir() {
		return
	}
	if holds && !in.allows(place{path: head, info: in.lstat(head)}, "bare") {
		in.setAside(head, "git would take the work tree for a bare repository whenever .git is broken")
		return
	}
	in.gitDir(&repository{gitDir: dir, own: own})
}

// checkout inspects the .git in top and what it leads to.
func (in *inspection) checkout(top string, own bool) {
	entry := filepath.Join(top, ".git")
	end := in.follow(entry, nil)
	direct := end.direct
	if end.info != nil && !end.info.IsDir() {
		in.obeyed[end.path] = true
		in.protectIf(own && in.trust.first, end.path)
		if direct && end.info.Mode().IsRegular() && end.info.Size() == 0 {
			return // some caches keep git out with an empty file
		}
		end = place{}
		if pointer := readPointer(entry, "gitdir: "); pointer != "" {
			end = in.follow(pointer, nil)
		}
	}
	swept := direct && end.direct
	if !in.vetPointer(entry, end.path, swept, "it does not lead to a git folder in the workspace") {
		return
	}
	if target, err := os.Readlink(entry); err == nil && own && in.trust.quiet {
		in.trust.Symlinks[entry] = target
	}
	if end.writable {
		in.obeyed[end.path] = true
	}
	if end.info != nil && end.info.IsDir() && (end.path == entry || gitDirMarks(end.path).isGitDir()) {
		repo := in.gitDir(&repository{gitDir: end.path, top: top, own: own})
		if repo.top != top { // first met as a submodule or worktree, or through another .git
			in.programs(&repository{gitDir: repo.gitDir, top: top, own: repo.own}, repo.settings)
		}
	}
}

func (in *inspection) gitDir(repo *repository) *repository {
	dir := repo.gitDir
	if known := in.gitDirs[dir]; known != nil {
		return known
	}
	in.gitDirs[dir], in.obeyed[dir] = repo, true
	in.symlinks(dir)
	in.restoreRemoved(dir)
	repo.local = slices.Concat(in.config(filepath.Join(dir, "config"), repo, 0), in.config(filepath.Join(dir, "config.worktree"), repo, 0))
	repo.settings = slices.Concat(in.global, repo.local)
	for _, s := range repo.settings {
		if s.Key == "core.worktree" && repo.top == "" {
			repo.top = existingTarget(realpath.From(dir, s.Value))
		}
	}
	if common := in.commonDir(repo); common != "" {
		repo.settings = slices.Concat(repo.settings, in.gitDir(&repository{gitDir: common, own: repo.own}).settings)
	} else {
		in.makeHooksFolder(repo)
	}
	in.hooks(filepath.Join(dir, "hooks"), repo)
	in.programs(repo, repo.settings)
	in.protectIf(repo.customised, in.follow(filepath.Join(dir, "config"), nil).path)
	in.unfinishedWork(dir)
	in.dependants(filepath.Join(dir, "worktrees"), false)
	in.dependants(filepath.Join(dir, "modules"), repo.own)
	return repo
}

// symlinks vets those in a git folder: git writes logs and messages through them.
func (in *inspection) symlinks(dir string) {
	if in.tree != nil {
		for _, link := range in.tree.symlinksBelow(dir) {
			in.follow(link, in.vetSymlink)
		}
	}
}

// commonDir returns the folder whose config and hooks a commondir file puts in force, or "".
func (in *inspection) commonDir(repo *repository) string {
	file := in.reach(filepath.Join(repo.gitDir, "commondir"))
	if file.info == nil {
		return ""
	}
	var common place
	if pointer := readPointer(file.path, ""); pointer != "" {
		common = in.follow(pointer, nil)
	}
	usual := common.direct && filepath.Dir(repo.gitDir) == filepath.Join(common.path, "worktrees")
	if !in.vetPointer(file.path, common.path, usual, "git would take config and hooks from the folder that it names") {
		return ""
	}
	// A worktree inside the workspace is the run's to remove.
	top := checkoutOf(repo.gitDir)
	lasting := top == in.layout.workspace || top != "" && in.layout.areaOf(top) == ""
	for _, name := range []string{"commondir", "gitdir", "config.worktree"} {
		in.protectIf(lasting, in.follow(filepath.Join(repo.gitDir, name), nil).path)
	}
	// Git would prune a worktree that came too late for the sandbox to show it.
	unseen := lasting && top != in.layout.top && !slices.Contains(in.layout.checkouts, filepath.Join(top, ".git"))
	in.protectIf(unseen && !realpath.Within(top, slices.Concat(in.layout.area, in.layout.unswept)...), repo.gitDir)
	return common.path
}

// dependants inspects the git folders of worktrees or submodules, whose names may hold slashes.
func (in *inspection) dependants(path string, own bool) {
	dir := in.reach(path)
	if dir.info == nil || !dir.writable {
		return
	}
	for _, entry := range listFolder(dir.path) {
		child := filepath.Join(dir.path, entry.Name())
		switch {
		case !entry.IsDir():
		case in.lstat(filepath.Join(child, "HEAD")) != nil:
			in.gitDir(&repository{gitDir: child, own: own})
		default:
			in.dependants(child, own)
		}
	}
}

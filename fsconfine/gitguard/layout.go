package gitguard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A layout is where the workspace's own repository lies.
type layout struct {
	workspace string
	top       string   // the folder that holds its .git: the workspace, one above it, or ""
	common    string   // the git folder that its checkouts share, if commands may use it
	closed    string   // top, if commands may not use its repository
	checkouts []string // the .git files of its other worktrees, when the run began
	readable  []string
	writable  []string
	area      []string // all that commands can write: the workspace, then writable
	unswept   []string // what else they can write
	private   string   // where to set aside what holds a login, or ""
}

func locate(workspace string) (*layout, error) {
	dir, err := filepath.Abs(workspace)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("guard git in workspace %s: %w", workspace, err)
	}
	l := &layout{workspace: dir}
	for _, above := range ancestors(dir) {
		if exists(filepath.Join(above, ".git")) {
			l.top = above
			l.grant()
			break
		}
	}
	l.area = append([]string{dir}, l.writable...)
	return l, nil
}

// OuterGitDir returns the folder of [Guard.Writable] as common, and the one with the checkout's
// own HEAD and index, which is the same or lies in it. Both are "" if there is none.
func OuterGitDir(workspace string) (own, common string) {
	l, err := locate(workspace)
	if err != nil || len(l.writable) == 0 {
		return "", ""
	}
	return ownGitDir(l.top)
}

func (l *layout) grant() {
	gitDir, common := ownGitDir(l.top)
	if gitDir == "" || realpath.Within(l.workspace, common) {
		return
	}
	if l.top != l.workspace {
		home, _ := os.UserHomeDir()
		for _, mixed := range append(realpath.Homes(home), realpath.Of(os.TempDir())) {
			if realpath.Within(mixed, l.top) {
				l.closed = l.top
				return // such a repository would show far more than a project
			}
		}
		l.readable = []string{l.top}
	}
	l.common = common
	if !realpath.Within(gitDir, l.workspace) {
		// All of it, since git deletes no ref without a lock file at the top.
		l.writable = []string{common}
	}
}

func (l *layout) findCheckouts() {
	if l.common == "" {
		return
	}
	worktrees := filepath.Join(l.common, "worktrees")
	for _, entry := range listFolder(worktrees) {
		gitDir := filepath.Join(worktrees, entry.Name())
		if top := checkoutOf(gitDir); top != "" && top != l.top && gitDirOf(top) == gitDir {
			l.checkouts = append(l.checkouts, filepath.Join(top, ".git"))
		}
	}
}

// ownGitDir returns the git folder of a checkout and the one that it shares with
// other worktrees. Anyone can write a pointer, so one counts only if it is returned.
func ownGitDir(top string) (gitDir, common string) {
	dotGit := filepath.Join(top, ".git")
	if gitDir = gitDirOf(top); gitDir == "" || !gitDirMarks(gitDir).isGitDir() {
		return "", ""
	}
	if pointer := readPointer(filepath.Join(gitDir, "commondir"), ""); pointer != "" && gitDir != dotGit {
		common = existingTarget(pointer)
		if filepath.Dir(gitDir) == filepath.Join(common, "worktrees") && gitDirMarks(common).isGitDir() && checkoutOf(gitDir) == top {
			return gitDir, common
		}
		return "", ""
	}
	if gitDir == dotGit || slices.Contains(declaredWorkTrees(gitDir), top) {
		return gitDir, gitDir
	}
	return "", ""
}

// gitDirOf returns where the .git in top leads, or "".
func gitDirOf(top string) string {
	dotGit := filepath.Join(top, ".git")
	if pointer := readPointer(dotGit, "gitdir: "); pointer != "" {
		return existingTarget(pointer)
	}
	return existingTarget(dotGit)
}

// checkoutOf returns the folder that a linked worktree's git folder points back to, or "".
func checkoutOf(gitDir string) string {
	dir, name := filepath.Split(readPointer(filepath.Join(gitDir, "gitdir"), ""))
	if name != ".git" {
		return ""
	}
	return existingTarget(dir)
}

func declaredWorkTrees(gitDir string) (dirs []string) {
	for _, name := range []string{"config", "config.worktree"} {
		data, _ := readSmall(os.OpenFile, filepath.Join(gitDir, name))
		settings, _ := gitconfig.Parse(data)
		for _, s := range settings {
			if s.Key == "core.worktree" {
				dirs = append(dirs, existingTarget(realpath.From(gitDir, s.Value)))
			}
		}
	}
	return dirs
}

// areaOf returns the writable folder that holds path, or "".
func (l *layout) areaOf(path string) string {
	for _, dir := range l.area {
		if realpath.Within(path, dir) {
			return dir
		}
	}
	return ""
}

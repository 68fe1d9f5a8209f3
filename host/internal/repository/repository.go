// Package repository finds the git repository round a workspace, and says what
// state it is in. It runs nothing that the repository names, and changes nothing in it.
package repository

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const maxFileBytes = 1 << 20

// Options say where to look, and whom not to trust. All paths are real and absolute.
type Options struct {
	Workspace string
	// Homes are the user's home folders. A repository that holds one is not the workspace's.
	Homes []string
	// Writable lists what a run can change besides the repository. A git program in there is not used.
	Writable []string
	// Scratch is an existing folder, out of every run's reach, for temporary files.
	Scratch string
}

// A Repository is a git checkout.
type Repository struct {
	// Top is the folder that holds its .git.
	Top string

	options Options
	// common is the git folder that all worktrees share. Both are empty if .git cannot be followed.
	gitDir, common string
}

// Find returns the nearest repository at or above the workspace, or nil.
func Find(options Options) *Repository {
	for top := options.Workspace; filepath.Dir(top) != top; top = filepath.Dir(top) {
		above := top != options.Workspace
		if above && slices.ContainsFunc(options.Homes, func(home string) bool { return realpath.Within(home, top) }) {
			return nil
		}
		info, err := os.Lstat(filepath.Join(top, ".git"))
		if err != nil {
			continue
		}
		if above && !trustedOwner(info, options.Workspace) {
			return nil // anyone can make /tmp/.git
		}
		r := &Repository{Top: top, options: options}
		r.gitDir, r.common = GitFolders(top)
		return r
	}
	return nil
}

// GitFolders follows .git, to the checkout's git folder and the one that it shares.
// Anyone can write a pointer to another's repository,
// so one that leaves the checkout counts only if it is returned.
func GitFolders(top string) (gitDir, common string) {
	gitDir = realpath.Of(filepath.Join(top, ".git"))
	if pointer, ok := strings.CutPrefix(readLine(top, ".git"), "gitdir: "); ok {
		gitDir = follow(top, pointer)
	}
	if pointer := readLine(gitDir, "commondir"); pointer != "" {
		common = follow(gitDir, pointer)
		if filepath.Dir(gitDir) != filepath.Join(common, "worktrees") || filepath.Dir(follow(gitDir, readLine(gitDir, "gitdir"))) != top {
			return "", ""
		}
		return gitDir, common
	}
	if realpath.Within(gitDir, top) {
		return gitDir, gitDir
	}
	settings, _ := gitconfig.Parse([]byte(readFile(gitDir, "config")))
	if slices.ContainsFunc(settings, func(s gitconfig.Setting) bool { return s.Key == "core.worktree" && follow(gitDir, s.Value) == top }) {
		return gitDir, gitDir
	}
	return "", ""
}

func follow(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return realpath.Of(path)
}

func readLine(dir, name string) string { return strings.TrimRight(readFile(dir, name), "\r\n") }

// readFile returns "" for all but a regular file. It follows no link below dir, and never blocks.
func readFile(dir, name string) string {
	root, err := fsconfine.Open(dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	return string(content)
}

package draft

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// sharedParts are those of a repository's common folder that all its worktrees use. See gitrepository-layout(5).
var sharedParts = []string{"objects", "refs", "packed-refs", "reftable", "config", "hooks", "info", "logs", "shallow", "lfs", "rr-cache"}

// gitFolders returns the git folder of a checkout, and the one that it shares with other worktrees.
func gitFolders(checkout string) (gitDir, common string) {
	if _, err := os.Lstat(filepath.Join(checkout, ".git")); err != nil {
		return "", ""
	}
	return repository.GitFolders(checkout)
}

// Originals returns the folders that the draft stands in for: the user's checkout, and its git folder wherever that is.
func (d *Draft) Originals() []string {
	if _, common := gitFolders(d.Top); common != "" && !realpath.Within(common, d.Top) {
		return []string{d.Top, common}
	}
	return []string{d.Top}
}

func (c *copier) isOtherWorktree(dir string) bool {
	gitDir, common := gitFolders(dir)
	return common == c.common && gitDir != common
}

// repository gives a checkout a git folder that stands alone, whether its own
// is a folder, or a pointer such as a linked worktree or a submodule has.
func (c *copier) repository(checkout, to string) error {
	gitDir, common := gitFolders(checkout)
	if info, err := os.Stat(gitDir); err != nil || !info.IsDir() {
		return errLeadsBack
	}
	// The first would let git repair or remove the user's worktrees. Each submodule gets a folder of its own.
	err := c.gitFolder(gitDir, to, []string{"worktrees", "modules", "commondir", "gitdir", "locked"})
	if err == nil && common != gitDir {
		skip := slices.DeleteFunc(namesIn(common), func(name string) bool { return slices.Contains(sharedParts, name) })
		err = c.sharedFolder(common, to, skip)
	}
	if err != nil {
		return err
	}
	return errors.Join(c.detach(filepath.Join(to, "config")), c.detach(filepath.Join(to, "config.worktree")))
}

func (c *copier) gitFolder(dir, to string, skip []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return c.folder(root, to, place{git: true}, skip)
}

// sharedFolder adds what a worktree shares to the copy of what is its own, which stays.
func (c *copier) sharedFolder(dir, to string, skip []string) error {
	for _, name := range namesIn(to) {
		ours, oursErr := os.Lstat(filepath.Join(to, name))
		theirs, err := os.Lstat(filepath.Join(dir, name))
		if oursErr == nil && err == nil && ours.IsDir() && theirs.IsDir() && !slices.Contains(skip, name) {
			if err := c.sharedFolder(filepath.Join(dir, name), filepath.Join(to, name), nil); err != nil {
				return err
			}
		}
		skip = append(skip, name)
	}
	return c.gitFolder(dir, to, skip)
}

// detach takes out of a config file all that ties a repository to the original.
func (c *copier) detach(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil // there is none
	}
	settings, _ := gitconfig.Parse(text)
	for _, s := range slices.Backward(settings) {
		if s.Key == "core.worktree" || s.Key == "core.bare" {
			text = slices.Replace(text, s.Text.Start, s.Text.End, '\n')
		}
	}
	if err := os.Remove(file); err != nil { // it may be a link
		return err
	}
	return os.WriteFile(file, []byte(replacePath(string(text), c.from, filepath.ToSlash(c.to))), 0o600)
}

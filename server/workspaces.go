package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/internal/realpath"
)

// ownersFolder holds the trees of the named owners. Its dot keeps it from being a workspace.
const ownersFolder = ".owners"

// Workspaces are the folders in which runs work: ROOT/NAME for [DefaultOwner],
// and ROOT/.owners/OWNER/NAME for the others. None lies inside another, so no
// run can change what a workspace's path leads to.
type Workspaces struct{ root string }

// OpenWorkspaces returns the workspaces under a folder that exists, and fails if root is not one.
// Links in root are resolved now.
func OpenWorkspaces(root string) (Workspaces, error) {
	resolved := realpath.Of(root)
	if !isPlainFolder(resolved) {
		return Workspaces{}, fmt.Errorf("the workspace root %s is not a folder; make it first", root)
	}
	return Workspaces{resolved}, nil
}

// exposed reports whether the root lies among the system's programs, which every sandbox can read.
func (w Workspaces) exposed() bool {
	return realpath.Within(w.root, "/usr", "/opt", "/etc")
}

func (w Workspaces) tree(owner string) string {
	if owner == DefaultOwner {
		return w.root
	}
	return filepath.Join(w.root, ownersFolder, owner)
}

// find returns the path of a workspace that exists.
func (w Workspaces) find(owner, name string) (string, error) {
	if !filepath.IsLocal(name) || name[0] == '.' || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", invalid("workspace %.80q: give the name of one folder, with no slash and no leading dot", name)
	}
	path := filepath.Join(w.tree(owner), name)
	if !isPlainFolder(path) {
		return "", invalid("workspace %.80q is not one of your folders, or is a link; leave it out to get a new, empty one", name)
	}
	return path, nil
}

// create makes a workspace, unless an earlier try has.
func (w Workspaces) create(owner, name string) (string, error) {
	if err := os.MkdirAll(w.tree(owner), 0o750); err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(w.tree(owner), name), 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return w.find(owner, name)
}

// recheck holds a stored path to what find asked of it. With no root, any folder will do that is not behind a link.
func (w Workspaces) recheck(owner, path string) error {
	if !isPlainFolder(path) || w.root != "" && filepath.Dir(path) != w.tree(owner) {
		return fmt.Errorf("workspace %q is gone, has become a link, or is no longer under the server's root", filepath.Base(path))
	}
	return nil
}

// isPlainFolder reports whether an absolute path names a folder, with no link on the way.
func isPlainFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && realpath.Of(path) == path
}

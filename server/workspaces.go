package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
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

// SharedDir returns the hidden folder of the root in which servers keep their locks. It is also the
// place for [host.Options.SharedDir] on a fleet. It is "" for the zero Workspaces.
func (w Workspaces) SharedDir() string {
	if w.root == "" {
		return ""
	}
	return filepath.Join(w.root, ".rssrun")
}

// checkPrivate fails if the commands of one workspace could read the others.
func (w Workspaces) checkPrivate() error {
	if realpath.Within(w.root, "/usr", "/opt", "/etc") {
		return fmt.Errorf("every command can read %s, so owners would see each other's files; use a root under /srv or /var", w.root)
	}
	if _, outer := gitguard.OuterGitDir(w.root); outer != "" || realpath.Exists(w.root, ".git") {
		return fmt.Errorf("%s is in a git repository, all of which commands can read, so owners would see each other's files; use a root outside it", w.root)
	}
	return nil
}

func (w Workspaces) tree(owner string) string {
	if owner == DefaultOwner {
		return w.root
	}
	return filepath.Join(w.root, ownersFolder, owner)
}

// path returns the place of a workspace, which need not exist.
func (w Workspaces) path(owner, name string) (string, error) {
	if !isWorkspaceName(name) {
		return "", invalid("workspace %.80q: give the name of one folder, with no slash and no leading dot", name)
	}
	return filepath.Join(w.tree(owner), name), nil
}

func isWorkspaceName(name string) bool {
	return filepath.IsLocal(name) && name[0] != '.' && len(name) <= 255 && utf8.ValidString(name) &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// isMadeForRun reports whether a name is one that a server gives: run- and the id of a run.
func isMadeForRun(name string) bool {
	id, ok := strings.CutPrefix(name, "run-")
	return ok && len(id) == 24 && strings.Trim(id, "0123456789abcdef") == ""
}

// list returns the names of an owner's workspaces, in order.
func (w Workspaces) list(owner string) (names []string, err error) {
	entries, err := os.ReadDir(w.tree(owner))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && isWorkspaceName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// find returns the path of a workspace that exists.
func (w Workspaces) find(owner, name string) (string, error) {
	path, err := w.path(owner, name)
	if err != nil {
		return "", err
	}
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

// Package draft keeps private copies of workspaces. A copy can be built and tested as it is,
// and nothing in it leads back to the original. Package checkpoint knows what has changed in one.
package draft

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A Store is a folder with a folder for each draft. That holds draft.json, the copy
// in tree, and in runs an empty file for each run that has worked on it.
type Store struct{ Dir string }

// A Draft is a copy of a workspace, and of the repository round it. Its paths are real.
type Draft struct {
	ID string `json:"-"`
	// Workspace is the user's, and Top the root of its repository, or else the workspace again.
	Workspace, Top string
	// Parent is the draft that this one's changes are meant for, if they are not for Workspace.
	Parent string `json:",omitempty"`
	// Owner is the one whose checkpoints hold what it started from.
	Owner string `json:",omitempty"`

	home string // its folder in the store
}

// Root returns the copy of Top. It has the same name, by which some tools name a project.
func (d *Draft) Root() string { return filepath.Join(d.home, "tree", filepath.Base(d.Top)) }

// Dir returns the copy of Workspace.
func (d *Draft) Dir() string { return d.Path(d.Workspace) }

// Path returns the copy of a path that lies in Top, and any other as it is.
func (d *Draft) Path(original string) string { return move(original, d.Top, d.Root()) }

func move(path, from, to string) string {
	if !realpath.Within(path, from) {
		return path
	}
	return filepath.Join(to, path[len(from):])
}

// longestRemoval bounds the wait for a gc, which may have been paused.
const longestRemoval = 5 * time.Minute

// Hold keeps [Store.Exclusively] out, from before a run is given a draft until that run is stored.
func (s Store) Hold() (release func(), err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.Dir + ".lock")
	ctx, cancel := context.WithTimeout(context.Background(), longestRemoval)
	defer cancel()
	if _, err = lock.TryRLockContext(ctx, 10*time.Millisecond); err != nil {
		err = fmt.Errorf("waiting for a gc to let go of %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, err
}

// Exclusively does some work unless a run is being given a draft.
func (s Store) Exclusively(work func() error) error {
	lock := flock.New(s.Dir + ".lock")
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	return work()
}

// Create copies a workspace, less the private paths, and names what else it had to leave out.
func (s Store) Create(ctx context.Context, owner, workspace string, private []string) (_ *Draft, leftOut []string, err error) {
	d := Draft{Workspace: workspace, Top: workspace, Owner: owner}
	home, _ := os.UserHomeDir()
	if found := repository.Find(repository.Options{Workspace: workspace, Homes: realpath.Homes(home)}); found != nil {
		d.Top = found.Top
	}
	return s.create(ctx, d, d.Top, private)
}

// Copy makes a draft of a draft. Parent is as in [Draft].
func (s Store) Copy(ctx context.Context, source *Draft, parent string) (_ *Draft, leftOut []string, err error) {
	return s.create(ctx, Draft{Workspace: source.Workspace, Top: source.Top, Parent: parent, Owner: source.Owner}, source.Root(), nil)
}

func (s Store) create(ctx context.Context, d Draft, from string, private []string) (_ *Draft, leftOut []string, err error) {
	d.ID = strings.ToLower(rand.Text()[:12])
	d.home = filepath.Join(realpath.Of(s.Dir), d.ID)
	description, _ := json.Marshal(d) // strings cannot fail
	err = errors.Join(os.MkdirAll(filepath.Dir(d.Root()), 0o700), os.Mkdir(filepath.Join(d.home, "runs"), 0o700))
	if err == nil {
		leftOut, err = copyTree(ctx, from, d.Root(), private)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(d.home, "draft.json"), description, 0o600)
	}
	if err == nil {
		err = flush(d.home) // or else a file that a power cut emptied would count as the run's change
	}
	if err != nil {
		return nil, nil, errors.Join(err, s.Remove(d.ID))
	}
	return &d, leftOut, nil
}

// ErrGone ends the error for a draft that is not in the store.
var ErrGone = errors.New("has been deleted or is on another machine")

// read returns a draft as its draft.json describes it, and never nil.
func (s Store) read(id string) (*Draft, error) {
	d := &Draft{ID: id, home: filepath.Join(realpath.Of(s.Dir), filepath.Base(id))}
	description, err := os.ReadFile(filepath.Join(d.home, "draft.json"))
	if err == nil {
		err = json.Unmarshal(description, d)
	}
	return d, err
}

// Open finds a draft by its id.
func (s Store) Open(id string) (*Draft, error) {
	d, err := s.read(id)
	if err == nil {
		_, err = os.Stat(d.Dir())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its draft, %s, %w", d.home, ErrGone)
	}
	return d, err
}

// Origin returns the owner and workspace of a draft, even one whose files are gone. They are "" if it was never finished.
func (s Store) Origin(id string) (owner, workspace string) {
	d, _ := s.read(id)
	return d.Owner, d.Workspace
}

// AddRun notes that a run works on the draft.
func (d *Draft) AddRun(run string) error {
	return os.WriteFile(filepath.Join(d.home, "runs", run), nil, 0o600)
}

// Runs lists the runs that have worked on a draft. Some may have been removed since.
func (s Store) Runs(id string) []string { return namesIn(filepath.Join(s.Dir, id, "runs")) }

// List returns the ids of all drafts, finished or not.
func (s Store) List() []string { return namesIn(s.Dir) }

// Size returns the bytes that a draft takes.
func (s Store) Size(id string) int64 { return prune.Size(filepath.Join(s.Dir, id)) }

// Remove deletes a draft. What a crash leaves of it has no runs.
func (s Store) Remove(id string) error {
	return errors.Join(os.RemoveAll(filepath.Join(s.Dir, id, "runs")), grants.RemoveTree(filepath.Join(s.Dir, id)))
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Sibling returns another draft of the same workspace.
func (s Store) Sibling(d *Draft, id string) *Draft {
	return &Draft{ID: id, Workspace: d.Workspace, Top: d.Top, Owner: d.Owner, home: filepath.Join(realpath.Of(s.Dir), id)}
}

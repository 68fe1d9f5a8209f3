package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/internal/foldersync"
	"github.com/rssrun/rssrun/journal"
)

const (
	// stagePrefix starts the name of a folder that holds a workspace on its way in or out. The time of its making follows.
	stagePrefix = ".staged-"
	// maxUploadTime bounds an upload, so that a stage of twice its age is surely one that a crash left.
	maxUploadTime = time.Hour
	// lockPatience bounds the wait for an owner's lock, whose holder may be a server that is paused.
	lockPatience = 30 * time.Second
)

// lock keeps an owner's workspaces in place, on every node, until unlock is called.
// Whoever replaces or deletes one takes it exclusively.
func (w Workspaces) lock(ctx context.Context, owner string, exclusive bool) (unlock func(), err error) {
	if w.root == "" {
		return func() {}, nil
	}
	lock := flock.New(filepath.Join(w.SharedDir(), "locks", owner))
	try := lock.TryRLockContext
	if exclusive {
		try = lock.TryLockContext
	}
	if err = os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err == nil {
		ctx, cancel := context.WithTimeout(ctx, lockPatience)
		defer cancel()
		if _, err = try(ctx, 5*time.Millisecond); err != nil {
			err = fmt.Errorf("lock %s: %w", lock.Path(), err)
		}
	}
	if isReadOnly(err) { // nor can a workspace be replaced, then
		err = nil
	}
	return func() { _ = lock.Close() }, err
}

func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// stage makes a hidden folder beside an owner's workspaces, and so on their file system. The caller removes it.
func (w Workspaces) stage(owner string) (string, error) {
	tree := w.tree(owner)
	if err := os.MkdirAll(tree, 0o750); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(tree)
	for _, entry := range entries {
		rest, staged := strings.CutPrefix(entry.Name(), stagePrefix)
		made, _, _ := strings.Cut(rest, "-")
		if seconds, err := strconv.ParseInt(made, 10, 64); staged && err == nil && time.Since(time.Unix(seconds, 0)) > 2*maxUploadTime {
			_ = grants.RemoveTree(filepath.Join(tree, entry.Name())) // the next one tries again
		}
	}
	return os.MkdirTemp(tree, fmt.Sprintf("%s%d-", stagePrefix, time.Now().Unix()))
}

// checkUnused refuses a workspace that holds rssrun's own files, or in which a run is not done.
func checkUnused(ctx context.Context, h *host.Host, owner, path string) error {
	if len(service.Of(h).PrivateIn(path)) > 0 {
		return conflict("workspace %q holds the server's own files", filepath.Base(path))
	}
	users, err := h.List(ctx, journal.Filter{Owner: owner, Workspace: path, Unended: true, Limit: 1})
	if len(users) > 0 {
		return conflict("run %s works in workspace %q, and has not ended; wait for it, or stop it", users[0].ID, filepath.Base(path))
	}
	return err
}

// swap puts the folder next in the place of a workspace, or nothing if next is empty, once check allows it. What was there goes to stage.
func (w Workspaces) swap(ctx context.Context, owner, path, next, stage string, check func() error) error {
	unlock, err := w.lock(ctx, owner, true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := check(); err != nil {
		return err
	}
	if next != "" && exchange(next, path) {
		return foldersync.Sync(os.Open, w.tree(owner))
	}
	old := filepath.Join(stage, "old")
	if err := os.Rename(path, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if next != "" {
		if err := os.Rename(next, path); err != nil {
			_ = os.Rename(old, path) // there may have been none
			return err
		}
	}
	return foldersync.Sync(os.Open, w.tree(owner))
}

// remove deletes a workspace and its build cache, if check allows it.
func (w Workspaces) remove(ctx context.Context, h *host.Host, owner, path string, check func() error) error {
	stage, err := w.stage(owner)
	if err != nil {
		return err
	}
	if err = w.swap(ctx, owner, path, "", stage, check); err == nil {
		_ = service.Of(h).RemoveBuildCache(ctx, path) // or else gc does
	}
	return errors.Join(err, grants.RemoveTree(stage))
}

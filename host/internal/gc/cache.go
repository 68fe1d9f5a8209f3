package gc

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
)

func (c *collector) surveyCaches(ctx context.Context) error {
	s := c.stores
	live, err := s.liveCaches(ctx)
	if err != nil {
		return err
	}
	var idle []candidate
	for kind, dir := range map[api.GarbageKind]string{
		api.BuildCache:      workspace.BuildCaches(s.CacheDir),
		api.SourceBuild:     filepath.Join(s.CacheDir, "sources"), // kept by package programcache/source
		api.CompiledProgram: filepath.Join(s.CacheDir, "programs"),
	} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !info.IsDir() || !prune.IsEntry(entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			item := candidate{Garbage: api.Garbage{Kind: kind, Name: path, Bytes: prune.Size(path)}, used: info.ModTime()}
			item.remove = func() error { return s.removeCache(ctx, path) }
			if c.report.KeptBytes += item.Bytes; !live[entry.Name()] {
				idle = append(idle, item)
			}
		}
	}
	c.addOldestFirst(idle)
	return nil
}

// liveCaches names the cache folders of the runs that are being driven, by any process.
func (s *Stores) liveCaches(ctx context.Context) (map[string]bool, error) {
	runs, err := s.Store.List(ctx, journal.Filter{Unended: true})
	if err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for _, run := range runs { // children work in their parent's workspace
		if held, err := s.Store.Held(ctx, run.ID); err != nil {
			return nil, err
		} else if !held {
			continue
		}
		settings, err := s.runs().Settings(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		live[run.Program], live[grants.CacheName(settings.Workspace)] = true, true
	}
	return live, nil
}

// removeCache moves the folder aside first, so that a run that starts meanwhile
// gets a new cache and never half of one. What a crash leaves is a cache like any other.
func (s *Stores) removeCache(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err != nil { // which spares a look at every run that has not ended
		return err
	}
	if live, err := s.liveCaches(ctx); err != nil {
		return err
	} else if live[filepath.Base(path)] {
		return journal.ErrHeld // since the survey
	}
	aside := filepath.Join(filepath.Dir(path), grants.CacheName(rand.Text()))
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	return grants.RemoveTree(aside)
}

// RemoveBuildCache frees what commands have cached for a workspace that is not
// coming back. It fails with [journal.ErrHeld] while a run works there.
func (s *Stores) RemoveBuildCache(ctx context.Context, dir string) error {
	err := s.removeCache(ctx, filepath.Join(workspace.BuildCaches(s.CacheDir), grants.CacheName(realpath.Of(dir))))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

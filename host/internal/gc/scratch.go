package gc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/prune"
	"github.com/rssrun/rssrun/journal"
)

// surveyScratches finds the temporary folders of runs that crashed as they ended, or ended on another machine.
func (c *collector) surveyScratches(ctx context.Context) error {
	s := c.stores
	dir := workspace.Scratches(s.StateDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		id := entry.Name()
		run, err := s.Store.Run(ctx, id)
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		size := prune.Size(filepath.Join(dir, id))
		if c.report.KeptBytes += size; err != nil || run.Status.Ended() {
			c.candidates = append(c.candidates, candidate{
				Garbage: api.Garbage{Kind: api.OrphanedScratch, Name: id, Bytes: size},
				remove:  func() error { return workspace.RemoveScratch(s.StateDir, id) },
			})
		}
	}
	return nil
}

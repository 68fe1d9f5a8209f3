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

// surveyScratches finds the temporary folders of runs that crashed as they ended, or ended on another machine, and of sessions that were killed.
func (c *collector) surveyScratches(ctx context.Context) error {
	s := c.stores
	dir := workspace.Scratches(s.StateDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		id := entry.Name()
		user := workspace.ScratchUser(s.StateDir, id)
		run, err := s.Store.Run(ctx, user)
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		size := prune.Size(filepath.Join(dir, id))
		if c.report.KeptBytes += size; (err != nil || run.Status.Ended()) && !workspace.ScratchIsHeld(s.StateDir, id) {
			c.candidates = append(c.candidates, candidate{
				Garbage: api.Garbage{Kind: api.OrphanedScratch, Name: id, Bytes: size},
				remove: func() error {
					if err == nil && workspace.RescueIsDue(s.StateDir, id) {
						if _, err := workspace.Rescue(s.StateDir, id, user); err != nil {
							return err
						}
					}
					return workspace.RemoveScratch(s.StateDir, id)
				},
			})
		}
	}
	return nil
}

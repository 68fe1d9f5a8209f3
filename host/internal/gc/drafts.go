package gc

import (
	"context"
	"errors"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/journal"
)

// draftIsNeeded reports whether any run that worked on a draft is still stored.
func (s *Stores) draftIsNeeded(ctx context.Context, id string) bool {
	return slices.ContainsFunc(s.Drafts.Runs(id), func(run string) bool {
		_, err := s.Store.Run(ctx, run)
		return !errors.Is(err, journal.ErrNotFound)
	})
}

// mayBeUnapplied is true of a draft that cannot be read, too, unless its files are gone.
func (s *Stores) mayBeUnapplied(ctx context.Context, id string) bool {
	d, err := s.Drafts.Open(id)
	if err != nil {
		return !errors.Is(err, draft.ErrGone)
	}
	checkpoints := s.Checkpoints.Of(d.Owner).In(d.Workspace, nil)
	defer checkpoints.Release()
	unapplied, err := s.ChangesOf(checkpoints, d).Unapplied(ctx)
	return unapplied || err != nil
}

// RemoveDraft deletes a draft and its records.
func (s *Stores) RemoveDraft(id string) error {
	owner, workspace := s.Drafts.Origin(id)
	checkpoints := s.Checkpoints.Of(owner).In(workspace, nil)
	defer checkpoints.Release()
	if err := checkpoints.ForgetDraft(id); err != nil {
		return err
	}
	return s.Drafts.Remove(id)
}

// removeDraftsOf frees the drafts that only a removed run needed.
func (s *Stores) removeDraftsOf(ctx context.Context, run string) (err error) {
	for _, id := range s.Drafts.List() {
		if slices.Contains(s.Drafts.Runs(id), run) && !s.draftIsNeeded(ctx, id) {
			err = errors.Join(err, s.RemoveDraft(id))
		}
	}
	return err
}

// surveyDrafts weighs each draft, as a share of its runs, and finds those that a crash left without one.
func (c *collector) surveyDrafts(ctx context.Context) error {
	s := c.stores
	c.drafts = map[string][]*share{}
	for _, id := range s.Drafts.List() {
		weight := &share{bytes: s.Drafts.Size(id)}
		c.report.KeptBytes += weight.bytes
		needed := s.draftIsNeeded(ctx, id)
		unapplied := needed && s.mayBeUnapplied(ctx, id)
		for _, run := range s.Drafts.Runs(id) {
			c.drafts[run] = append(c.drafts[run], weight)
			if unapplied {
				c.unapplied[run] = true
			}
		}
		if needed {
			continue
		}
		c.candidates = append(c.candidates, candidate{Garbage: api.Garbage{Kind: api.OrphanedDraft, Name: id, Bytes: weight.bytes}, remove: func() error {
			err := journal.ErrHeld // its run may be starting
			lockErr := s.Drafts.Exclusively(func() error {
				if !s.draftIsNeeded(ctx, id) {
					err = s.RemoveDraft(id)
				}
				return nil
			})
			return errors.Join(lockErr, err)
		}})
	}
	return nil
}

package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// detachMedia leaves references in the place of the task's images and PDFs, and returns their content.
func (t *Task) detachMedia(redactor *redact.Redactor) (contents []*provider.Media, err error) {
	for i, part := range t.Attachments {
		if part.Kind == provider.Text {
			continue
		}
		var content *provider.Media
		if t.Attachments[i], content, err = mediastore.Admit(part, redactor); err != nil {
			return nil, fmt.Errorf("attachment %d: %w", i+1, err)
		}
		contents = append(contents, content)
	}
	return contents, nil
}

// storeWithMedia calls create, which stores the run, and stores its attachments. They go first, so that
// no crash leaves the run without them. But gc may free them while there is no run, so
// any that are missing go in afterwards.
func (r *Run) storeWithMedia(ctx context.Context, contents []*provider.Media, create func() error) error {
	if len(contents) == 0 {
		return create()
	}
	put := func() error {
		for _, content := range contents {
			if err := mediastore.Put(r.artifacts, content); err != nil {
				return fmt.Errorf("store an attachment: %w", err)
			}
		}
		return nil
	}
	if _, err := r.Engine.Store.Run(ctx, r.ID); errors.Is(err, journal.ErrNotFound) {
		if err := put(); err != nil && !errors.Is(err, journal.ErrFenced) {
			return err
		}
	}
	if err := create(); err != nil {
		return err
	}
	return put()
}

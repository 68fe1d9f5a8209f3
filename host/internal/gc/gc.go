// Package gc frees runs, and the artifacts, programs and caches that nothing needs.
package gc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/journal"
)

// Stores are where a host keeps things.
type Stores struct {
	Store interface {
		journal.Reader
		journal.Writer
		journal.Blobs
		journal.Collector
	}
	Artifacts   *artifacts.Store
	Checkpoints *checkpoint.Stores
	Drafts      draft.Store
	ChangesOf   func(*checkpoint.Store, *draft.Draft) *checkpoint.Draft
	StateDir    string
	CacheDir    string
}

func (s *Stores) runs() runlog.Reader { return runlog.Reader{Store: s.Store} }

// Collect frees what the options say. It carries on past what it cannot free.
func (s *Stores) Collect(ctx context.Context, options api.GCOptions) (api.GCReport, error) {
	c := &collector{stores: s, options: options, shares: map[string]*share{}, unapplied: map[string]bool{}}
	for _, survey := range []func(context.Context) error{c.surveyScratches, c.surveyCaches, c.surveyDrafts, c.surveyRuns, c.surveyArtifacts, c.surveyPrograms} {
		if err := survey(ctx); err != nil {
			return api.GCReport{}, err
		}
	}
	var young []candidate
	for _, item := range c.candidates {
		if item.Kind == api.OrphanedArtifacts || item.Kind == api.OrphanedProgram || item.Kind == api.OrphanedScratch || item.Kind == api.OrphanedDraft || item.used.Before(options.Before) {
			c.free(ctx, item)
		} else {
			young = append(young, item)
		}
	}
	for _, item := range young {
		if options.MaxSize > 0 && c.report.KeptBytes > options.MaxSize {
			c.free(ctx, item)
		}
	}
	if !options.DryRun {
		for _, owned := range s.Checkpoints.All() {
			for store := range owned.All {
				c.failures = append(c.failures, s.forgetRemovedRuns(ctx, store), store.Sweep())
			}
		}
	}
	return c.report, errors.Join(append(c.failures, ctx.Err())...)
}

// A collector is one pass of GC.
type collector struct {
	stores     *Stores
	options    api.GCOptions
	candidates []candidate // in the order in which they go to make room
	shares     map[string]*share
	drafts     map[string][]*share // by run
	unapplied  map[string]bool     // by run: its draft has the only copy of some work
	report     api.GCReport
	failures   []error
}

type candidate struct {
	api.Garbage
	used   time.Time
	shares []*share
	remove func() error
	// rescued is set if the run or a child holds files that may be the user's only copy, which only rm frees.
	rescued bool
}

// A share is a stored program, a draft, a piece or one run's artifacts. It goes with the last run that needs it.
type share struct {
	bytes int64
	users int
	base  *share // one that it uses itself
}

func (c *collector) free(ctx context.Context, item candidate) {
	if ctx.Err() != nil {
		return
	}
	if !c.options.DryRun {
		switch err := item.remove(); {
		case errors.Is(err, journal.ErrHeld), errors.Is(err, journal.ErrNotFound), errors.Is(err, fs.ErrNotExist):
			return // someone else got there first
		case err != nil:
			c.failures = append(c.failures, fmt.Errorf("free %s %s: %w", item.Kind, item.Name, err))
			return
		}
	}
	for _, share := range item.shares {
		item.Bytes += share.release()
	}
	c.report.Freed = append(c.report.Freed, item.Garbage)
	c.report.KeptBytes -= item.Bytes
}

func (c *collector) addOldestFirst(items []candidate) {
	slices.SortFunc(items, func(a, b candidate) int { return a.used.Compare(b.used) })
	c.candidates = append(c.candidates, items...)
}

func (c *collector) surveyRuns(ctx context.Context) error {
	s := c.stores
	runs, err := s.Store.List(ctx, journal.Filter{})
	if err != nil {
		return err
	}
	var ended []candidate
	for _, run := range runs {
		item := candidate{Garbage: api.Garbage{Kind: api.EndedRun, Name: run.ID}, used: run.Updated}
		if err := c.weigh(ctx, run, &item); err != nil {
			return err
		}
		if c.report.KeptBytes += item.Bytes; run.Status.Ended() && !item.rescued && !c.unapplied[run.ID] {
			item.remove = func() error { return s.RemoveUnswept(ctx, run) }
			ended = append(ended, item)
		}
	}
	c.addOldestFirst(ended)
	return nil
}

// weigh adds a run and its children to item.
func (c *collector) weigh(ctx context.Context, run journal.Run, item *candidate) error {
	size, err := c.stores.Store.Size(ctx, run.ID)
	if err != nil {
		return err
	}
	item.Bytes, item.shares = item.Bytes+size, append(item.shares, c.sharesOf(ctx, run)...)
	if files, _ := os.ReadDir(workspace.Rescued(c.stores.StateDir, run.ID)); len(files) > 0 {
		item.rescued = true
	}
	children, err := c.stores.Store.List(ctx, journal.Filter{Parent: run.ID})
	for i := 0; err == nil && i < len(children); i++ {
		err = c.weigh(ctx, children[i], item)
	}
	return err
}

// sharesOf serves only the count of bytes, so it passes over what is damaged:
// the store has the last word on what is needed.
func (c *collector) sharesOf(ctx context.Context, run journal.Run) (shares []*share) {
	use := func(name string, measure func() int64) {
		if c.shares[name] == nil {
			c.shares[name] = &share{bytes: measure()}
			c.report.KeptBytes += c.shares[name].bytes
		}
		c.shares[name].users++
		shares = append(shares, c.shares[name])
	}
	use(run.Program, func() int64 { return c.programSize(ctx, run.Program) })
	for _, draft := range c.drafts[run.ID] {
		draft.users++
		shares = append(shares, draft)
	}
	owners := []string{run.ID}
	if first, err := c.stores.runs().Entry(ctx, run.ID, 1); err == nil {
		owners = append(owners, first.Setup.Ancestors...)
		for _, digest := range first.Setup.Shared.Digests() {
			if piece := c.pieceShare(ctx, digest); piece != nil {
				piece.users++
				shares = append(shares, piece)
			}
		}
	}
	for _, owner := range owners {
		use(owner, func() int64 {
			size, _ := c.stores.Artifacts.Size(owner)
			return size
		})
	}
	return shares
}

func (c *collector) surveyArtifacts(ctx context.Context) error {
	s := c.stores
	owners, err := s.Artifacts.Owners()
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if needed, err := s.Store.Needed(ctx, owner); err != nil {
			return err
		} else if needed {
			continue
		}
		size, _ := s.Artifacts.Size(owner) // if it cannot be read, its removal says why
		c.report.KeptBytes += size
		c.candidates = append(c.candidates, candidate{
			Garbage: api.Garbage{Kind: api.OrphanedArtifacts, Name: owner, Bytes: size},
			remove:  func() error { return s.Artifacts.Remove(owner) },
		})
	}
	return nil
}

// surveyPrograms may take that of a run that is just starting, which then stores it again.
func (c *collector) surveyPrograms(ctx context.Context) error {
	digests, err := c.stores.Store.UnusedBlobs(ctx)
	for _, digest := range digests {
		size := c.programSize(ctx, digest)
		c.report.KeptBytes += size
		c.candidates = append(c.candidates, candidate{
			Garbage: api.Garbage{Kind: api.OrphanedProgram, Name: digest, Bytes: size},
			remove:  func() error { return c.stores.Store.RemoveBlob(ctx, digest) },
		})
	}
	return err
}

func (c *collector) programSize(ctx context.Context, digest string) int64 {
	blob, _ := c.stores.Store.Blob(ctx, digest) // a damaged one can be freed too
	return int64(len(blob))
}

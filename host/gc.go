package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/rssrun/rssrun/journal"
)

// GCOptions say what [Host.GC] frees. The zero value frees only the artifacts and programs that no run can use.
type GCOptions struct {
	// Before frees the runs that ended, and the caches that were last used, before this time.
	Before time.Time
	// MaxSize, if above zero, frees more until what is left takes at most this
	// many bytes: caches first, since they can be made again, and then runs, oldest first.
	MaxSize int64
	// DryRun reports what would be freed, and changes nothing.
	DryRun bool
}

// GarbageKind is a kind of thing that [Host.GC] frees.
type GarbageKind string

// The kinds of garbage.
const (
	EndedRun          GarbageKind = "run"
	OrphanedArtifacts GarbageKind = "artifact folder"
	OrphanedProgram   GarbageKind = "stored program"
	BuildCache        GarbageKind = "build cache"
	SourceBuild       GarbageKind = "source build"
	CompiledProgram   GarbageKind = "compiled program"
)

// Garbage is one thing that was freed.
type Garbage struct {
	Kind GarbageKind
	Name string // a run's id, a program's digest, or a cache's folder
	// Bytes of a run include the program and the artifacts that it was the last to need.
	Bytes int64
}

// A GCReport says what [Host.GC] did.
type GCReport struct {
	Freed     []Garbage
	KeptBytes int64
}

// GC frees ended runs, artifacts, programs and caches. It keeps
// every run that can still go on, what a kept run needs, and the caches of live
// runs. It carries on past what it cannot free, so the report holds even with an error.
func (h *Host) GC(ctx context.Context, options GCOptions) (GCReport, error) {
	if err := h.enter(); err != nil {
		return GCReport{}, err
	}
	defer h.busy.Done()
	c := &collector{host: h, options: options, shares: map[string]*share{}}
	for _, survey := range []func(context.Context) error{c.surveyCaches, c.surveyRuns, c.surveyArtifacts, c.surveyPrograms} {
		if err := survey(ctx); err != nil {
			return GCReport{}, err
		}
	}
	var young []candidate
	for _, item := range c.candidates {
		if item.Kind == OrphanedArtifacts || item.Kind == OrphanedProgram || item.used.Before(options.Before) {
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
	return c.report, errors.Join(append(c.failures, ctx.Err())...)
}

// A collector is one pass of GC.
type collector struct {
	host       *Host
	options    GCOptions
	candidates []candidate // in the order in which they go to make room
	shares     map[string]*share
	report     GCReport
	failures   []error
}

type candidate struct {
	Garbage
	used   time.Time
	shares []*share
	remove func() error
}

// A share is a stored program or one run's artifacts. It goes with the last run that needs it.
type share struct {
	bytes int64
	users int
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
		if share.users--; share.users == 0 {
			item.Bytes += share.bytes
		}
	}
	c.report.Freed = append(c.report.Freed, item.Garbage)
	c.report.KeptBytes -= item.Bytes
}

func (c *collector) addOldestFirst(items []candidate) {
	slices.SortFunc(items, func(a, b candidate) int { return a.used.Compare(b.used) })
	c.candidates = append(c.candidates, items...)
}

func (c *collector) surveyRuns(ctx context.Context) error {
	h := c.host
	runs, err := h.store.List(ctx, journal.Filter{})
	if err != nil {
		return err
	}
	var ended []candidate
	for _, run := range runs {
		item := candidate{Garbage: Garbage{Kind: EndedRun, Name: run.ID}, used: run.Updated}
		if err := c.weigh(ctx, run, &item); err != nil {
			return err
		}
		if c.report.KeptBytes += item.Bytes; run.Status.Ended() {
			item.remove = func() error { return h.Remove(ctx, run.ID) }
			ended = append(ended, item)
		}
	}
	c.addOldestFirst(ended)
	return nil
}

// weigh adds a run and its children to item.
func (c *collector) weigh(ctx context.Context, run journal.Run, item *candidate) error {
	size, err := c.host.store.Size(ctx, run.ID)
	if err != nil {
		return err
	}
	item.Bytes, item.shares = item.Bytes+size, append(item.shares, c.sharesOf(ctx, run)...)
	children, err := c.host.store.List(ctx, journal.Filter{Parent: run.ID})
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
	owners := []string{run.ID}
	if first, err := c.host.entry(ctx, run.ID, 1); err == nil {
		owners = append(owners, first.Setup.Ancestors...)
	}
	for _, owner := range owners {
		use(owner, func() int64 {
			size, _ := c.host.artifacts.Size(owner)
			return size
		})
	}
	return shares
}

func (c *collector) surveyArtifacts(ctx context.Context) error {
	h := c.host
	owners, err := h.artifacts.Owners()
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if needed, err := h.store.Needed(ctx, owner); err != nil {
			return err
		} else if needed {
			continue
		}
		size, _ := h.artifacts.Size(owner) // if it cannot be read, its removal says why
		c.report.KeptBytes += size
		c.candidates = append(c.candidates, candidate{
			Garbage: Garbage{OrphanedArtifacts, owner, size},
			remove:  func() error { return h.artifacts.Remove(owner) },
		})
	}
	return nil
}

// surveyPrograms may take that of a run that is just starting, which then stores it again.
func (c *collector) surveyPrograms(ctx context.Context) error {
	digests, err := c.host.store.UnusedBlobs(ctx)
	for _, digest := range digests {
		size := c.programSize(ctx, digest)
		c.report.KeptBytes += size
		c.candidates = append(c.candidates, candidate{
			Garbage: Garbage{OrphanedProgram, digest, size},
			remove:  func() error { return c.host.store.RemoveBlob(ctx, digest) },
		})
	}
	return err
}

func (c *collector) programSize(ctx context.Context, digest string) int64 {
	blob, _ := c.host.store.Blob(ctx, digest) // a damaged one can be freed too
	return int64(len(blob))
}

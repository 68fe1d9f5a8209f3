// Package fleet shares runs among any number of processes. PostgreSQL holds
// the journal, the artifacts and the programs, and River queues the runs.
//
// A job only wakes a worker. A run's lease decides who drives it, so a job too
// many is harmless, and the sweep makes up for a job too few. Runs wait in the journal,
// and get a job only as a worker is about to be free, so that owners can take turns.
package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/semaphore"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/pgschema"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/postgres"
)

// Options configure a [Fleet].
type Options struct {
	// Concurrency is how many runs this process drives at once. The default is 16.
	Concurrency int
	// Logger, if set, hears of takeovers and of runs that cannot be resumed.
	Logger *slog.Logger
}

// A Fleet is one process's part in a fleet. It is safe for concurrent use.
type Fleet struct {
	options   Options
	store     *postgres.Store
	artifacts *artifacts.Store
	// pool is River's own, since jobs end after the host has closed the store.
	pool *pgxpool.Pool
	jobs *river.Client[pgx.Tx] // never started: see Work
	node string                // this process's name in the jobs that it takes

	limits atomic.Pointer[runLimits]
	// dispatching keeps those who wait for the database's lock from using up the pool.
	dispatching *semaphore.Weighted
}

// Open connects to the database at a postgres:// URL, and brings its tables up to date.
func Open(ctx context.Context, url string, options Options) (_ *Fleet, err error) {
	if options.Concurrency < 0 || options.Concurrency > river.QueueNumWorkersMax {
		return nil, fmt.Errorf("a process can drive 1 to %d runs at once, not %d", river.QueueNumWorkersMax, options.Concurrency)
	}
	options.Concurrency = cmp.Or(options.Concurrency, 16)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	f := &Fleet{options: options, node: rand.Text(), dispatching: semaphore.NewWeighted(1)}
	f.LimitRuns(0, nil)
	if f.store, err = postgres.Open(ctx, url); err != nil {
		return nil, err
	}
	if f.pool, err = pgschema.Connect(ctx, url, 4); err != nil {
		return nil, errors.Join(err, f.store.Close())
	}
	if err = pgschema.Migrate(ctx, f.pool, func() error { return f.migrateQueue(ctx) }); err == nil {
		// River tells workers of new jobs only once in each FetchCooldown.
		f.jobs, err = river.NewClient(riverpgxv5.New(f.pool), &river.Config{Schema: pgschema.Name, Logger: options.Logger, FetchCooldown: river.FetchCooldownMin})
	}
	if err == nil {
		f.artifacts, err = artifacts.New(f.store.Artifacts(), artifacts.Quotas{})
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fleet) migrateQueue(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(f.pool), &rivermigrate.Config{Schema: pgschema.Name, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	// River fails to list a version that it does not know.
	if _, err := migrator.ExistingVersions(ctx); err != nil {
		return fmt.Errorf("its queue cannot be read (%w): if a newer release has used it, upgrade rssrun", err)
	}
	return nil
}

// Store returns the journal, for host.Options.
func (f *Fleet) Store() journal.Store { return f.store }

// Artifacts returns the artifact store, for host.Options.
func (f *Fleet) Artifacts() *artifacts.Store { return f.artifacts }

// enqueueTimeout keeps a request from waiting long for what the sweep will do anyway.
const enqueueTimeout = 5 * time.Second

// Enqueue asks for a worker to drive a run that has an owner and is due (see [journal.Scheduler]), once
// it is that owner's turn. If it fails, or is never called, the sweep finds the run within seconds.
func (f *Fleet) Enqueue(ctx context.Context, runID string) error {
	ctx, cancel := context.WithTimeout(ctx, enqueueTimeout)
	defer cancel()
	// Whoever asks need not wait for an older job's back-off.
	delayed := river.NewJobDeleteManyParams().States(rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	_, err := f.jobs.JobDeleteMany(ctx, delayed.Where(`args @> @args`, river.NamedArgs{"args": driveArgs{Run: runID}}))
	if err == nil {
		err = f.dispatch(ctx, 0)
	}
	if err != nil {
		return fmt.Errorf("queue run %s: %w", runID, err)
	}
	return nil
}

// Close is called once [Fleet.Work] has returned. It closes the journal too, unless the host has.
func (f *Fleet) Close() error {
	f.pool.Close()
	return f.store.Close()
}

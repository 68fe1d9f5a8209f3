package fleet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/rssrun/rssrun/internal/pgschema"
	"github.com/rssrun/rssrun/journal"
)

const (
	driveQueue = "runs"
	// A run that was cut off goes ahead of those that have not begun.
	takeoverPriority, newRunPriority = 1, 2
	longestBackOff                   = 10 * time.Minute
)

// Work calls drive for the runs that are queued or due (see [journal.Scheduler]) until ctx ends. It then
// starts no more, and waits for the calls under way, whose context does not end with ctx.
//
// drive returns nil once the run has ended or is suspended, and dismisses one that has nothing to go on with, as
// server.Worker.Drive does. After an error the run is tried again, and less often with each failure.
func (f *Fleet) Work(ctx context.Context, drive func(ctx context.Context, runID string) error) error {
	workers := river.NewWorkers()
	changed, sweepDue := make(chan struct{}, 1), make(chan struct{}, 1)
	river.AddWorker(workers, &driveWorker{fleet: f, drive: drive, stopping: ctx.Err, changed: changed})
	client, err := river.NewClient(riverpgxv5.New(f.pool), &river.Config{
		ID:                          f.node,
		Schema:                      pgschema.Name,
		Logger:                      slog.New(warnings{f.options.Logger.Handler()}),
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{driveQueue: {MaxWorkers: f.options.Concurrency}},
		PeriodicJobs:                []*river.PeriodicJob{sweepTimer(sweepDue)},
		FetchCooldown:               10 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute, // the journal is the record
		DiscardedJobRetentionPeriod: time.Hour,
	})
	if err != nil {
		return err
	}
	detached := context.WithoutCancel(ctx)
	for {
		if err = client.Start(detached); err == nil {
			break
		}
		f.options.Logger.Warn("cannot start to take runs yet", "error", err)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
	// A node that drains goes on sweeping for as long as it is the leader.
	started, stopped := context.WithCancel(detached)
	var sweeping sync.WaitGroup
	defer sweeping.Wait()
	defer stopped()
	sweeping.Go(func() { f.keepSweeping(started, sweepDue) })
	f.keepDispatching(ctx, changed)
	return client.Stop(detached)
}

// warnings leaves out River's routine reports, which come every few seconds.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

type driveArgs struct {
	Run string `json:"run"`
	// Attempts are those of the jobs that this one replaces, whose workers died.
	Attempts int `json:"attempts,omitempty"`
}

func (driveArgs) Kind() string { return "drive" }

func (driveArgs) InsertOpts() river.InsertOpts {
	// A job that waits to retry is what keeps the sweep off a run that always fails.
	return river.InsertOpts{Queue: driveQueue, Priority: newRunPriority, MaxAttempts: 10_000}
}

type driveWorker struct {
	river.WorkerDefaults[driveArgs]
	fleet    *Fleet
	drive    func(ctx context.Context, runID string) error
	stopping func() error
	changed  chan<- struct{} // a job has begun or ended
}

// Timeout is none, since a run can last for days.
func (*driveWorker) Timeout(*river.Job[driveArgs]) time.Duration { return -1 }

func (*driveWorker) NextRetry(job *river.Job[driveArgs]) time.Time {
	return time.Now().Add(backOff(job.Args.Attempts + job.Attempt - 1))
}

func backOff(failures int) time.Duration { return min(time.Second<<min(failures, 20), longestBackOff) }

func (w *driveWorker) Work(ctx context.Context, job *river.Job[driveArgs]) error {
	signal(w.changed)
	defer signal(w.changed)
	if err := w.attempt(ctx, job); err != nil {
		return err
	}
	// River would do this a moment later, and until then the job would count against its owner.
	_ = pgx.BeginFunc(ctx, w.fleet.pool, func(tx pgx.Tx) error {
		_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		return err
	})
	return nil
}

// signal never waits: one that is pending stands for any number.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (w *driveWorker) attempt(ctx context.Context, job *river.Job[driveArgs]) error {
	id := job.Args.Run
	before, err := w.fleet.runState(ctx, id)
	if err != nil || !before.due && !before.suspended || w.stopping() != nil {
		return err
	}
	if over, err := w.fleet.isOverLimit(ctx, job, before.owner); over || err != nil {
		return cmp.Or(err, river.JobSnooze(sweepInterval))
	}
	err = w.drive(ctx, id)
	if w.stopping() != nil || errors.Is(err, journal.ErrHeld) || errors.Is(err, journal.ErrFenced) {
		return nil // the run is not at fault, and the sweep finds it once it is free
	}
	if err == nil {
		if after, _ := w.fleet.runState(ctx, id); after.due && after == before {
			err = errors.New("the run made no progress")
		}
	}
	if err != nil {
		w.fleet.options.Logger.Warn("cannot drive a run, and will try again", "run", id, "attempt", job.Args.Attempts+job.Attempt, "error", err)
	}
	return err
}

type runState struct {
	owner        string
	seq, signals int64
	dismissed    bool
	due          bool // and it has no driver
	suspended    bool // only drive can tell whether it has been answered
}

// runState is zero for a run that has been removed.
func (f *Fleet) runState(ctx context.Context, runID string) (s runState, err error) {
	err = f.pool.QueryRow(ctx, `
		SELECT owner, last_seq, signals, due IS NOT DISTINCT FROM wake, EXISTS (SELECT FROM due_runs WHERE id = $1), status = 'suspended'
		FROM runs WHERE id = $1`, runID).Scan(&s.owner, &s.seq, &s.signals, &s.dismissed, &s.due, &s.suspended)
	if errors.Is(err, pgx.ErrNoRows) {
		return s, nil
	}
	return s, err
}

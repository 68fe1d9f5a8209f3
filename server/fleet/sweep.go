package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

const (
	// sweepInterval bounds how late a run wakes.
	sweepInterval = time.Second
	// claimGrace is how long a job may take to get its run's lease.
	claimGrace = 10 * time.Second
)

type sweepArgs struct{}

func (sweepArgs) Kind() string { return "sweep" }

func (sweepArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: sweepQueue, MaxAttempts: 1}
}

// A sweepWorker wakes the runs whose time has come, and makes up for nodes that have died. River's
// own rescuer goes by a job's age, which cannot tell a dead worker from a long run.
type sweepWorker struct {
	river.WorkerDefaults[sweepArgs]
	fleet *Fleet
}

func (w *sweepWorker) Work(ctx context.Context, _ *river.Job[sweepArgs]) error {
	return errors.Join(w.fleet.rescueJobs(ctx), w.fleet.dispatch(ctx, 0))
}

// rescueJobs replaces the jobs that are running with no lease behind them.
func (f *Fleet) rescueJobs(ctx context.Context) error {
	jobs, err := f.listJobs(ctx, river.NewJobListParams().States(rivertype.JobStateRunning))
	if err != nil || len(jobs) == 0 {
		return err
	}
	var runs, held []string
	for _, job := range jobs {
		runs = append(runs, job.Args.Run)
	}
	var now time.Time // the database's, as are the jobs' times
	err = f.pool.QueryRow(ctx, `SELECT now(), array(SELECT id FROM runs WHERE id = ANY ($1) AND lease_until > now())`, runs).Scan(&now, &held)
	if err != nil {
		return err
	}
	slices.Sort(held)
	for _, job := range jobs {
		if _, alive := slices.BinarySearch(held, job.Args.Run); !alive && now.Sub(*job.AttemptedAt) > claimGrace {
			f.options.Logger.Info("a run has lost its worker", "run", job.Args.Run)
			err = errors.Join(err, f.replaceJob(ctx, job, now))
		}
	}
	return err
}

// replaceJob completes a job and adds another, since River neither retries nor deletes one that is
// running. It backs off from a run whose workers keep dying young, since it may be what kills them.
func (f *Fleet) replaceJob(ctx context.Context, job *river.Job[driveArgs], now time.Time) error {
	args, options := job.Args, &river.InsertOpts{Priority: takeoverPriority}
	if args.Attempts += job.Attempt; args.Attempts > 3 && now.Sub(*job.AttemptedAt) < longestBackOff {
		options.ScheduledAt = now.Add(backOff(args.Attempts))
	}
	return pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		old, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		if err == nil && old.State == rivertype.JobStateCompleted { // or else it has failed meanwhile, and will be retried
			_, err = f.jobs.InsertTx(ctx, tx, args, options)
		}
		return err
	})
}

// listJobs returns all the drive jobs that a filter selects.
func (f *Fleet) listJobs(ctx context.Context, filter *river.JobListParams) (jobs []*river.Job[driveArgs], _ error) {
	const pageSize = 10_000
	for filter = filter.Queues(driveQueue).First(pageSize); ; {
		page, err := f.jobs.JobList(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, row := range page.Jobs {
			job := &river.Job[driveArgs]{JobRow: row}
			if err := json.Unmarshal(row.EncodedArgs, &job.Args); err != nil {
				return nil, err
			}
			jobs = append(jobs, job)
		}
		if len(page.Jobs) < pageSize {
			return jobs, nil
		}
		filter = filter.After(page.LastCursor)
	}
}

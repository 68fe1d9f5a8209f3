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
	sweepInterval = 2 * time.Second
	// claimGrace is how long a job may take to get its run's lease.
	claimGrace = 10 * time.Second
)

type sweepArgs struct{}

func (sweepArgs) Kind() string { return "sweep" }

func (sweepArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: sweepQueue, MaxAttempts: 1}
}

// A sweepWorker sees to it that each run that wants a driver has a job. River's
// own rescuer goes by a job's age, which cannot tell a dead worker from a long run.
type sweepWorker struct {
	river.WorkerDefaults[sweepArgs]
	fleet *Fleet
}

func (w *sweepWorker) Work(ctx context.Context, _ *river.Job[sweepArgs]) error {
	return errors.Join(w.fleet.rescueJobs(ctx), w.fleet.addMissingJobs(ctx), w.fleet.addJobsForSignals(ctx))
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

// addMissingJobs covers a shutdown, and a crash between storing a run and queueing it.
func (f *Fleet) addMissingJobs(ctx context.Context) error {
	unfinished := river.NewJobListParams().States(
		rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	return f.addJobs(ctx, unfinished, `
		SELECT id, 0, status <> 'queued' FROM undriven_runs
		WHERE status <> 'queued' OR updated < now() - $1::interval -- or else its job is on the way
		ORDER BY number`, sweepInterval)
}

// addJobsForSignals covers a crash between storing a stop or input and waking the top run.
// A signal may not be what the run waits for, so a job that has looked at it counts even once it is done.
func (f *Fleet) addJobsForSignals(ctx context.Context) error {
	return f.addJobs(ctx, river.NewJobListParams(), `
		WITH RECURSIVE signalled (run, signal) AS (
			SELECT run, id FROM signals WHERE body IS NOT NULL
			UNION ALL
			SELECT parent, signal FROM signalled JOIN runs ON runs.id = run WHERE parent <> '' AND status = 'suspended')
		SELECT run, max(signal), false FROM signalled JOIN runs ON runs.id = run
		WHERE parent = '' AND owner <> '' AND status = 'suspended' AND NOT wants_driver AND lease_until < now()
		GROUP BY run ORDER BY 2 DESC`)
}

// A wantedJob is a row of the journal's answer to a sweep.
type wantedJob struct {
	Run      string
	Signal   int64 // if 0, any job of the run will do
	Takeover bool
}

// addJobs adds up to 1000 of the jobs that a query of the journal asks for, unless they are among the existing ones.
func (f *Fleet) addJobs(ctx context.Context, existing *river.JobListParams, query string, args ...any) error {
	rows, _ := f.pool.Query(ctx, query, args...) // the rows carry the error
	wanted, err := pgx.CollectRows(rows, pgx.RowToStructByPos[wantedJob])
	if err != nil || len(wanted) == 0 {
		return err
	}
	var runs []string
	for _, job := range wanted {
		runs = append(runs, job.Run)
	}
	jobs, err := f.listJobs(ctx, existing.Where(`args->>'run' = ANY (@runs)`, river.NamedArgs{"runs": runs}))
	exists := map[driveArgs]bool{}
	for _, job := range jobs {
		exists[driveArgs{Run: job.Args.Run}], exists[driveArgs{Run: job.Args.Run, Signal: job.Args.Signal}] = true, true
	}
	var missing []river.InsertManyParams
	for _, job := range wanted {
		if args := (driveArgs{Run: job.Run, Signal: job.Signal}); !exists[args] {
			missing = append(missing, river.InsertManyParams{Args: args})
			if job.Takeover {
				missing[len(missing)-1].InsertOpts = &river.InsertOpts{Priority: takeoverPriority}
			}
		}
	}
	if err == nil && len(missing) > 0 {
		_, err = f.jobs.InsertMany(ctx, missing[:min(len(missing), 1000)])
	}
	return err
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

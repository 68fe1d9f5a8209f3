package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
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

// rescueJobs frees the jobs that are running with no lease behind them. It
// backs off from a run whose workers keep dying young, since it may be what kills them.
func (f *Fleet) rescueJobs(ctx context.Context) error {
	rows, _ := f.pool.Query(ctx, `
		UPDATE river_job SET priority = $1,
			state = CASE WHEN attempt > 3 AND attempted_at > now() - $3::interval THEN 'retryable' ELSE 'available' END::river_job_state,
			scheduled_at = CASE WHEN attempt > 3 AND attempted_at > now() - $3::interval
				THEN now() + least(interval '1 second' * 2 ^ least(attempt, 20), $3::interval) ELSE now() END
		WHERE state = 'running' AND queue = $4 AND attempted_at < now() - $2::interval
		AND NOT EXISTS (SELECT FROM runs WHERE runs.id = args->>'run' AND lease_until > now())
		RETURNING args->>'run'`, takeoverPriority, claimGrace, longestBackOff, driveQueue)
	runs, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, id := range runs {
		f.options.Logger.Info("a run has lost its worker", "run", id)
	}
	return err
}

// addMissingJobs covers a shutdown, and a crash between storing a run and queueing it.
func (f *Fleet) addMissingJobs(ctx context.Context) error {
	rows, _ := f.pool.Query(ctx, `
		SELECT id, status = 'queued' FROM undriven_runs AS run
		WHERE (status <> 'queued' OR updated < now() - $1::interval) -- or else its job is on the way
		AND NOT EXISTS (SELECT FROM river_job WHERE queue = $2 AND args->>'run' = run.id AND state IN ('available', 'running', 'retryable', 'scheduled'))
		ORDER BY number LIMIT 1000`, sweepInterval, driveQueue)
	return f.addJobs(ctx, rows, func(row pgx.CollectableRow) (job river.InsertManyParams, err error) {
		var args driveArgs
		var queued bool
		if err = row.Scan(&args.Run, &queued); !queued {
			job.InsertOpts = &river.InsertOpts{Priority: takeoverPriority}
		}
		job.Args = args
		return job, err
	})
}

// addJobsForSignals covers a crash between storing a stop or input and waking the top run.
// A signal may not be what the run waits for, so a job that has looked at it counts even once it is done.
func (f *Fleet) addJobsForSignals(ctx context.Context) error {
	rows, _ := f.pool.Query(ctx, `
		WITH RECURSIVE signalled (run, signal) AS (
			SELECT run, id FROM signals WHERE body IS NOT NULL
			UNION ALL
			SELECT parent, signal FROM signalled JOIN runs ON runs.id = run WHERE parent <> '' AND status = 'suspended'
		), asleep AS (
			SELECT run, max(signal) AS signal FROM signalled JOIN runs ON runs.id = run
			WHERE parent = '' AND owner <> '' AND status = 'suspended' AND NOT wants_driver AND lease_until < now() GROUP BY run)
		SELECT run, signal FROM asleep
		WHERE NOT EXISTS (SELECT FROM river_job WHERE args @> jsonb_build_object('run', run, 'signal', signal))
		ORDER BY signal DESC LIMIT 1000`)
	return f.addJobs(ctx, rows, func(row pgx.CollectableRow) (river.InsertManyParams, error) {
		args, err := pgx.RowToStructByPos[driveArgs](row)
		return river.InsertManyParams{Args: args}, err
	})
}

func (f *Fleet) addJobs(ctx context.Context, rows pgx.Rows, jobOf pgx.RowToFunc[river.InsertManyParams]) error {
	jobs, err := pgx.CollectRows(rows, jobOf)
	if err == nil && len(jobs) > 0 {
		_, err = f.inserter.InsertMany(ctx, jobs)
	}
	return err
}

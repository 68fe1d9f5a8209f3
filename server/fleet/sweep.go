package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	// sweepInterval bounds how late a run wakes.
	sweepInterval = time.Second
	// claimGrace is how long a job may take to get its run's lease.
	claimGrace = 10 * time.Second
)

// sweepTimer signals every sweepInterval on the node that River has made its leader. The sweep
// is not itself a job, which would cost an idle fleet three writes to the database each time.
func sweepTimer(due chan<- struct{}) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(sweepInterval), func() (river.JobArgs, *river.InsertOpts) {
		signal(due)
		return nil, nil
	}, &river.PeriodicJobOpts{RunOnStart: true})
}

// keepSweeping wakes the runs whose time has come, and makes up for nodes that have died.
func (f *Fleet) keepSweeping(ctx context.Context, due <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		if err := f.sweep(ctx); err != nil && ctx.Err() == nil {
			f.options.Logger.Warn("cannot look for due runs yet", "error", err)
		}
	}
}

// isLost is true of a job that has been running for $1 and has no lease behind it. River's
// own rescuer goes by a job's age alone, which cannot tell a dead worker from a long run.
const isLost = `queue = 'runs' AND state = 'running' AND attempted_at < now() - $1::interval
	AND coalesce((SELECT lease_until <= now() FROM runs WHERE runs.id = args->>'run'), true)`

func (f *Fleet) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, dispatchTimeout)
	defer cancel()
	var anyLost, anyDue bool // mostly there are none, and nothing more is asked
	err := f.pool.QueryRow(ctx, `SELECT (SELECT count(*) > 0 FROM river_job WHERE `+isLost+`), (SELECT count(*) > 0 FROM due_runs)`,
		claimGrace).Scan(&anyLost, &anyDue)
	if anyLost {
		err = f.replaceLostJobs(ctx)
	}
	if anyDue {
		err = errors.Join(err, f.dispatch(ctx, 0))
	}
	return err
}

// A lostJob is one whose worker has died, with the database's times.
type lostJob struct {
	Args       driveArgs
	Attempt    int
	Began, Now time.Time
}

// replaceLostJobs completes each job and adds another, since River neither retries nor deletes one that is
// running. It backs off from a run whose workers keep dying young, since it may be what kills them.
func (f *Fleet) replaceLostJobs(ctx context.Context) error {
	return pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			UPDATE river_job SET state = 'completed', finalized_at = now() WHERE `+isLost+`
			RETURNING args, attempt, attempted_at, now()`, claimGrace) // the rows carry the error
		lost, err := pgx.CollectRows(rows, pgx.RowToStructByPos[lostJob])
		if err != nil || len(lost) == 0 {
			return err
		}
		jobs := make([]river.InsertManyParams, len(lost))
		for i, job := range lost {
			f.options.Logger.Info("a run has lost its worker", "run", job.Args.Run)
			options := &river.InsertOpts{Priority: takeoverPriority}
			if job.Args.Attempts += job.Attempt; job.Args.Attempts > 3 && job.Now.Sub(job.Began) < longestBackOff {
				options.ScheduledAt = job.Now.Add(backOff(job.Args.Attempts))
			}
			jobs[i] = river.InsertManyParams{Args: job.Args, InsertOpts: options}
		}
		_, err = f.jobs.InsertManyTx(ctx, tx, jobs)
		return err
	})
}

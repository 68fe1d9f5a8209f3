package fleet

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	// dispatchLock is "rssrunq" in ASCII.
	dispatchLock int64 = 0x72737372756e71
	// dispatchTimeout outlasts the lock of a node that is paused.
	dispatchTimeout = 30 * time.Second
)

// runLimits are how many runs an owner may have driven at once. Zero is no limit.
type runLimits struct {
	usual   int
	byOwner map[string]int
}

// LimitRuns implements server.RunLimiter. The limits count the runs of the whole fleet, so each node needs the same.
func (f *Fleet) LimitRuns(usual int, byOwner map[string]int) {
	f.limits.Store(&runLimits{usual, byOwner})
}

const (
	// selectRoom is how many jobs to add, so that one is ready for each of the $2 slots of node $1 that is free, and
	// at least one in all. Whichever node takes that one then fills its own slots.
	selectRoom = `
		SELECT greatest($2 - count(*) FILTER (WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = $1), 1)
			- count(*) FILTER (WHERE state = 'available' AND scheduled_at <= clock_timestamp()) AS room
		FROM river_job WHERE queue = 'runs' AND state IN ('available', 'running')`

	// selectNext returns up to $1 due runs that have no job. A run's place is how many of its owner's would be under way with it.
	selectNext = `
		WITH jobs AS (
			SELECT args->>'run' AS id, state FROM river_job
			WHERE queue = 'runs' AND state IN ('available', 'running', 'retryable', 'scheduled')
		), under_way AS (
			SELECT (SELECT owner FROM runs WHERE id = jobs.id) AS owner, count(*) FROM jobs WHERE state IN ('available', 'running') GROUP BY 1
		), waiting AS (
			SELECT id, owner, number, wants_driver AND status <> 'queued' AS takeover FROM due_runs WHERE id NOT IN (SELECT id FROM jobs)
		), placed AS (
			SELECT waiting.*, coalesce(count, 0) + row_number() OVER (PARTITION BY owner ORDER BY takeover DESC, number) AS place
			FROM waiting LEFT JOIN under_way USING (owner))
		SELECT id, owner, takeover FROM placed LEFT JOIN turns USING (owner)
		WHERE coalesce(place <= nullif(coalesce(($3::jsonb->>owner)::bigint, $2), 0), true)
		ORDER BY takeover DESC, place, taken NULLS FIRST, number LIMIT $1`
)

// A dueRun is a row of selectNext.
type dueRun struct {
	ID, Owner string
	Takeover  bool
}

// dispatch gives jobs to the runs whose turn it is, for a node with so many slots. A run that was
// cut off goes first. Then comes the oldest of the owner who has the fewest under way, and owners who tie take turns.
func (f *Fleet) dispatch(ctx context.Context, slots int) error {
	ctx, cancel := context.WithTimeout(ctx, dispatchTimeout)
	defer cancel()
	var wanted bool // mostly it is not, which takes no lock to see
	err := f.pool.QueryRow(ctx, `SELECT CASE WHEN room > 0 THEN (SELECT count(*) > 0 FROM due_runs) ELSE false END FROM (`+selectRoom+`) AS jobs`,
		f.node, slots).Scan(&wanted)
	if !wanted {
		return err
	}
	if err := f.dispatching.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.dispatching.Release(1)
	return pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, dispatchLock); err != nil {
			return err
		}
		var room int
		if err := tx.QueryRow(ctx, selectRoom, f.node, slots).Scan(&room); err != nil || room <= 0 {
			return err
		}
		limits := f.limits.Load()
		rows, _ := tx.Query(ctx, selectNext, room, limits.usual, limits.byOwner) // the rows carry the error
		next, err := pgx.CollectRows(rows, pgx.RowToStructByPos[dueRun])
		if err != nil || len(next) == 0 {
			return err
		}
		return f.addJobs(ctx, tx, next)
	})
}

func (f *Fleet) addJobs(ctx context.Context, tx pgx.Tx, runs []dueRun) error {
	jobs, owners := make([]river.InsertManyParams, len(runs)), make([]string, len(runs))
	for i, run := range runs {
		if jobs[i].Args, owners[i] = (driveArgs{Run: run.ID}), run.Owner; run.Takeover {
			jobs[i].InsertOpts = &river.InsertOpts{Priority: takeoverPriority}
		}
	}
	_, err := tx.Exec(ctx, `INSERT INTO turns SELECT DISTINCT unnest($1::text[]), now() ON CONFLICT (owner) DO UPDATE SET taken = now()`, owners)
	if err == nil {
		_, err = f.jobs.InsertManyTx(ctx, tx, jobs)
	}
	return err
}

// keepDispatching fills this node's slots whenever one of its jobs has begun or ended.
func (f *Fleet) keepDispatching(ctx context.Context, changed <-chan struct{}) {
	for {
		if err := f.dispatch(ctx, f.options.Concurrency); err != nil && ctx.Err() == nil {
			f.options.Logger.Warn("cannot take more runs yet", "error", err) // the sweep starts it again
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// isOverLimit holds a job that River has tried again, or that is from before the limit, to its owner's limit.
func (f *Fleet) isOverLimit(ctx context.Context, job *river.Job[driveArgs], owner string) (over bool, err error) {
	limits := f.limits.Load()
	limit, own := limits.byOwner[owner]
	if !own {
		limit = limits.usual
	}
	if limit == 0 {
		return false, nil
	}
	err = f.pool.QueryRow(ctx, `
		SELECT count(*) >= $4 FROM river_job WHERE queue = 'runs' AND state = 'running' AND (attempted_at, id) < ($1, $2)
		AND (SELECT owner FROM runs WHERE id = args->>'run') = $3`, job.AttemptedAt, job.ID, owner, limit).Scan(&over)
	return over, err
}

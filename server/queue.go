package server

import "context"

// A RunLimiter is a [Queue] that can hold owners to [Quota.MaxRuns].
type RunLimiter interface {
	// LimitRuns sets how many runs of one owner are driven at once: the
	// number in byOwner, or else the usual one. Zero is no limit. The others stay queued.
	LimitRuns(usual int, byOwner map[string]int)
}

// A Queue hands stored runs to the processes that drive them.
type Queue interface {
	// Enqueue asks for a run to be driven. If it is being driven now, it is driven once more afterwards.
	Enqueue(ctx context.Context, runID string) error
	// Work calls drive for queued runs until ctx ends. It then starts no more, and
	// waits for the calls under way, which closing the host ends. Drive returns nil once
	// the run has ended or is suspended, or an error if it should be tried again soon.
	// Nothing enqueues a run whose time has come, so Work also calls drive for those that [journal.Scheduler] finds due.
	Work(ctx context.Context, drive func(ctx context.Context, runID string) error) error
}

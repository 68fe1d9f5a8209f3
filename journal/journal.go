// Package journal defines the store behind a host: one append-only log a run,
// and blobs by digest. It does not look inside what it keeps.
//
// Package sqlite is the store for one machine, and package postgres the one for
// many. To write another, implement [Store] and check it with package journaltest.
package journal

import (
	"context"
	"errors"
	"time"
)

// The errors that callers tell apart, with [errors.Is].
var (
	// ErrNotFound says that there is no such run, blob or upload.
	ErrNotFound = errors.New("not found")
	// ErrHeld says that the run's lease is taken. It may be free on a later try.
	ErrHeld = errors.New("another process is driving the run")
	// ErrFenced says that the caller's lease is over, so it must do nothing more for the run.
	ErrFenced = errors.New("another process has taken the run over")
	// ErrExists refuses a second run with one id.
	ErrExists = errors.New("a run has that id already")
	// ErrEnded refuses a signal to a run that can never go on.
	ErrEnded = errors.New("the run has ended")
	// ErrDamaged says that something stored is missing or altered. Trying again does not help.
	ErrDamaged = errors.New("the journal is damaged")
)

// Status is where a run stands.
type Status string

// The statuses. A run whose driver died stays Running: see [Reader.Held].
const (
	Queued    Status = "queued" // wants a driver
	Running   Status = "running"
	Suspended Status = "suspended"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether the run can never go on.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled }

// A Run is the catalogue entry of one log.
type Run struct {
	ID      string
	Owner   string // whom it belongs to, where a store has several users
	Parent  string // the run that spawned it, if any
	Title   string
	Program string // the digest of a blob, which is kept while the run is
	// Needs lists other runs whose artifacts this one reads. Only Create looks at it.
	Needs   []string
	Status  Status
	Created time.Time
	Updated time.Time
	LastSeq int64 // that of its newest record
	// Wake is that of its newest batch. Only a [Scheduler] need keep it.
	Wake time.Time
	// Signals counts those that were ever sent to a top run or to a run below it. Only a [Scheduler] need keep it.
	Signals int64

	// Pieces are the digests of those that the run refers to, and NewPieces those among them
	// that the store may lack. Only the Create of a [Sharer] is given them.
	Pieces    []string
	NewPieces []Piece

	// Workspace and Labels are those that the run began with, and Indexed says that they are known. Text
	// is what a search looks in, and a store does not give it back. Only an [Indexer] need keep these.
	Workspace string
	Labels    map[string]string
	Text      string
	Indexed   bool
}

// A Record is one entry of a log.
type Record struct {
	Seq     int64  // 1, 2, 3, ... with no gaps
	Event   []byte // what anyone may be shown
	Private []byte // what only a resume needs
}

// A Batch is appended whole or not at all.
type Batch struct {
	Records []Record
	Status  Status // the run's, once the batch is stored
	// Interrupted marks a run that is suspended only because its driver is leaving.
	Interrupted bool
	// Wake, unless it is zero, is when a run that the batch suspends should go on by itself.
	Wake time.Time
	// Handled lists the signals that the records act on, which are deleted with the same commit.
	Handled []int64
	// Revise, if set, returns the batch to append in place of this one, with the same Seqs. Append calls it
	// with the run's unhandled signals, at a point after which no other can come before the commit. So a
	// run's last record can account for every signal that was accepted. It may be called more than once.
	Revise func(unhandled []Signal) (Batch, error)
}

// A Signal is a message from anyone to a run's driver, which alone may write to
// the log. It is kept until a batch has handled it.
type Signal struct {
	ID    int64
	RunID string
	Body  []byte
}

// A Lease is the right to append to one run. Each new lease on a run has a
// higher Token, which fences off the ones before it.
type Lease struct {
	RunID string
	Token int64
}

// A Filter selects runs. The zero Filter selects all that have no parent.
type Filter struct {
	// Prefix selects any run by the start of its id, byte for byte. Without it, only
	// the children of Parent are selected, or the top runs if that is empty too.
	Prefix  string
	Parent  string
	Owner   string // if set, only that owner's
	Unended bool   // only those that are queued, running or suspended
	After   string // only runs that follow this one in the list
	Limit   int    // 0 means all
	// Status, if set, selects only the runs that have it. A store may ignore it, and the host then reads on and filters.
	Status Status

	// These select the runs that have that workspace, all of those labels, and each word
	// of Search somewhere in their Text, in any case. Only an [Indexer] is given them.
	Workspace string
	Labels    string // in the form of a URL's query: KEY=VALUE&KEY=VALUE
	Search    string
}

// A Store keeps logs durably: what a method has written survives a power cut.
// It is safe for concurrent use, by many processes too. Each part of the host
// takes only the interfaces that it needs. Package journaltest checks an implementation.
type Store interface {
	Reader
	Writer
	Mailbox
	Pacer
	Blobs
	Uploads
	Collector
	// Close releases the leases that were taken through this Store.
	Close() error
}

// A Reader reads runs and their logs, and needs no lease.
type Reader interface {
	// Run returns one run's entry, or fails with ErrNotFound.
	Run(ctx context.Context, runID string) (Run, error)
	// List returns runs, newest first.
	List(ctx context.Context, filter Filter) ([]Run, error)
	// Read returns up to limit records that follow seq after. It fails with
	// ErrDamaged rather than skip or alter one.
	Read(ctx context.Context, runID string, after int64, limit int) ([]Record, error)
	// Held reports whether a live driver has the run.
	Held(ctx context.Context, runID string) (bool, error)
}

// A Writer is what a run's driver needs: a lease, and appends under it.
type Writer interface {
	// Create adds a run with its first records, and leases it to the caller.
	// It fails with ErrNotFound if the run's program is not among the blobs,
	// and with ErrExists or ErrHeld if the id is taken.
	Create(ctx context.Context, run Run, first Batch) (Lease, error)
	// Claim leases a run, or fails with ErrHeld while its driver lives. It need not wait first.
	Claim(ctx context.Context, runID string) (Lease, error)
	// Release frees the run for the next Claim. A lease that is over already is no error.
	Release(ctx context.Context, lease Lease) error
	// Tenure returns a context that ends, with ErrFenced as its cause, before a
	// lease that can lapse passes to anyone else. Each call looks at the clock,
	// so a driver calls it just before an effect.
	Tenure(lease Lease) context.Context
	// Append fails with ErrFenced unless the lease is the newest and the
	// batch follows the last record.
	Append(ctx context.Context, lease Lease, batch Batch) error
}

// A Mailbox carries signals from anyone to a run's driver.
type Mailbox interface {
	// Signal leaves a message for a run, or fails with ErrEnded.
	Signal(ctx context.Context, runID string, body []byte) error
	// Signals returns the unhandled signals of the given runs, oldest first.
	Signals(ctx context.Context, runIDs ...string) ([]Signal, error)
}

// A Scheduler is a [Store] that finds the runs that a service should look at, at a cost that does not
// grow with the number that wait. It is optional: a server on any other store reads all unended runs now and then.
//
// A run falls due with each batch, and with each signal to it or to a run below it, in the same
// commit. It stays due until it ends or is dismissed, so no crash can lose a wake-up.
type Scheduler interface {
	// Due returns the due runs that have an owner, no parent and no live driver, oldest
	// first. Next is when time alone will make another due, or zero if it never will.
	Due(ctx context.Context) (runs []Run, next time.Time, err error)
	// Dismiss says that a suspended run has nothing to go on with, so it is not due again before its Wake.
	// It does nothing if the run's LastSeq or Signals has changed since seen was read.
	Dismiss(ctx context.Context, seen Run) error
}

// A Pacer lets processes share a rate limit.
type Pacer interface {
	// Pace adds work, which may be negative, to a backlog that drains in real
	// time, and returns the backlog.
	Pace(ctx context.Context, key string, work time.Duration) (backlog time.Duration, err error)
}

// Blobs are the programs of runs, by digest.
type Blobs interface {
	// PutBlob calls load only if the digest is new to the store.
	PutBlob(ctx context.Context, digest string, load func() ([]byte, error)) error
	// Blob returns one, or fails with ErrNotFound.
	Blob(ctx context.Context, digest string) ([]byte, error)
}

// Uploads are the programs that a server keeps for its owners.
type Uploads interface {
	// PutUpload stores a blob for an owner, who keeps only the newest few, up to keep.
	PutUpload(ctx context.Context, owner, digest string, data []byte, keep int) error
	// Upload returns a blob, or ErrNotFound unless it is among the owner's uploads.
	Upload(ctx context.Context, owner, digest string) ([]byte, error)
}

// A Collector is what freeing space needs.
type Collector interface {
	// Remove deletes the leased run, and the blob if no other run or upload refers to it.
	Remove(ctx context.Context, lease Lease) error
	// Needed reports whether the run is kept, or a kept run needs it.
	Needed(ctx context.Context, runID string) (bool, error)
	// Size returns the bytes that a run's records take.
	Size(ctx context.Context, runID string) (int64, error)
	// UnusedBlobs returns the digests to which no run or upload refers, as a crash can leave them.
	UnusedBlobs(ctx context.Context) ([]string, error)
	// RemoveBlob deletes a blob, unless a run or upload refers to it.
	RemoveBlob(ctx context.Context, digest string) error
}

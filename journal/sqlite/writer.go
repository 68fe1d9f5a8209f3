package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"sync"

	"github.com/rssrun/rssrun/internal/failpoint"
)

// A writer makes all of a process's changes, on one connection. Changes that
// arrive during a commit share the next one, and so share its sync.
type writer struct {
	queueing sync.Mutex
	queue    []*change

	mu         sync.Mutex // held for a transaction
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	commits    int

	checkpointing sync.WaitGroup
}

// commitsPerCheckpoint keeps the write-ahead log short. It is then soon reused,
// and syncing a block that is overwritten takes half as long as a new one.
const commitsPerCheckpoint = 24

type change struct {
	apply func(*writer) error
	point failpoint.Point
	done  bool
	err   error
}

// write returns once apply's change is on disk, or has been undone.
func (w *writer) write(point failpoint.Point, apply func(*writer) error) error {
	mine := &change{apply: apply, point: point}
	w.queueing.Lock()
	w.queue = append(w.queue, mine)
	w.queueing.Unlock()

	w.mu.Lock()
	defer w.mu.Unlock()
	if !mine.done {
		w.queueing.Lock()
		group := w.queue
		w.queue = nil
		w.queueing.Unlock()
		err := w.commit(group)
		for _, c := range group {
			c.done, c.err = true, cmp.Or(c.err, err)
		}
		if w.commits++; err == nil && w.commits%commitsPerCheckpoint == 0 {
			w.checkpointing.Go(w.checkpoint) // while the caller waits for its model or its tool
		}
	}
	return mine.err
}

func (w *writer) commit(group []*change) (err error) {
	if err := w.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = w.exec("ROLLBACK") // SQLite may have done so already
		}
	}()
	for _, c := range group {
		if len(group) == 1 {
			err = c.apply(w)
		} else {
			err = w.applyApart(c)
		}
		if err != nil {
			return err
		}
	}
	failpoint.Before(group[0].point)
	defer failpoint.After(group[0].point)
	return w.exec("COMMIT")
}

// applyApart keeps one change's failure from the others, unless it took the transaction with it.
func (w *writer) applyApart(c *change) error {
	if err := w.exec("SAVEPOINT change"); err != nil {
		return err
	}
	if c.err = c.apply(w); c.err != nil && w.exec("ROLLBACK TO change") != nil {
		return c.err
	}
	return w.exec("RELEASE change")
}

// checkpoint moves the log into the database. If it fails, the log keeps everything until the next.
func (w *writer) checkpoint() {
	_ = w.alone(func(w *writer) error { return w.exec(`PRAGMA wal_checkpoint(PASSIVE)`) })
}

// alone runs statements outside any transaction.
func (w *writer) alone(use func(*writer) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return use(w)
}

// Statements take no context: cancelling one would undo the changes that share its transaction.

func (w *writer) exec(query string, args ...any) error {
	statement, err := w.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// scan reads the one value that a query gives, or fails with [sql.ErrNoRows].
func (w *writer) scan(value any, query string, args ...any) error {
	return w.scanRow([]any{value}, query, args...)
}

func (w *writer) scanRow(values []any, query string, args ...any) error {
	statement, err := w.prepare(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(values...)
}

func (w *writer) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = w.statements[query]; statement == nil {
		if statement, err = w.conn.PrepareContext(context.Background(), query); err == nil {
			w.statements[query] = statement
		}
	}
	return statement, err
}

func (w *writer) close() error {
	defer w.checkpointing.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, statement := range w.statements {
		_ = statement.Close() // it repeats the error of its last use
	}
	clear(w.statements)
	if err := w.conn.Close(); err != sql.ErrConnDone { //nolint:errorlint // it is never wrapped
		return err
	}
	return nil
}

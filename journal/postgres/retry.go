package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rssrun/rssrun/journal"
)

const (
	// outageTimeout is how long calls wait for a database that is away. After
	// that they fail at once until it is back, so a shutdown is not held up call by call.
	outageTimeout = 30 * time.Second
	// attemptTimeout ends the wait on a connection that has gone silent.
	attemptTimeout = time.Minute
)

// The SQLSTATE codes that mean something to the store.
const (
	badText             = "22021" // such as a NUL, which no stored name has
	foreignKeyViolation = "23503"
)

// retry calls attempt until the database answers. An attempt that failed may yet have committed.
func (s *Store) retry(ctx context.Context, attempt func(ctx context.Context, again bool) error) error {
	began := time.Now()
	for wait, again := 20*time.Millisecond, false; ; wait, again = min(2*wait, time.Second), true {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded, again)
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, pgx.ErrNoRows) || code(err) == badText:
			return journal.ErrNotFound
		case !transient(err):
			return err
		case max(time.Since(began), time.Since(*s.lastHeard.Load())) > outageTimeout:
			return fmt.Errorf("the database is out of reach: %w", err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait/2 + rand.N(wait/2)):
		}
	}
}

func transient(err error) bool {
	if state := code(err); state != "" {
		// A connection's fault, a shutdown or start-up, too many connections, an idle transaction, a deadlock, a standby.
		return strings.HasPrefix(state, "08") || slices.Contains([]string{"57P01", "57P02", "57P03", "57P05", "25P03", "53300", "40P01", "25006"}, state)
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func code(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// exec runs a statement that does no harm if it is run twice.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	return s.retry(ctx, func(ctx context.Context, _ bool) error {
		_, err := s.pool.Exec(ctx, statement, args...)
		return err
	})
}

// value is exec for a statement that gives one value. With no row it fails with ErrNotFound.
func value[T any](ctx context.Context, s *Store, statement string, args ...any) (T, error) {
	return one(ctx, s, pgx.RowTo[T], statement, args...)
}

// one is exec for a statement that gives one row. With none it fails with ErrNotFound.
func one[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], statement string, args ...any) (result T, err error) {
	results, err := collect(ctx, s, scan, statement, args...)
	if len(results) == 0 {
		return result, cmp.Or(err, journal.ErrNotFound)
	}
	return results[0], nil
}

// collect is exec for a statement that gives rows.
func collect[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], statement string, args ...any) (results []T, err error) {
	err = s.retry(ctx, func(ctx context.Context, _ bool) (err error) {
		rows, _ := s.pool.Query(ctx, statement, args...) // the rows carry the error
		results, err = pgx.AppendRows([]T(nil), rows, scan)
		return err
	})
	return results, err
}

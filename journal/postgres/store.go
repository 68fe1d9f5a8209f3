// Package postgres is the journal that many machines share. It keeps artifacts
// and programs too, all in the schema "rssrun".
//
// Every write is one statement, so a process that is paused holds no lock, and
// every write can be sent again, so a lost connection loses and doubles nothing.
package postgres

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rssrun/rssrun/internal/pgschema"
	"github.com/rssrun/rssrun/journal"
)

// A Store implements [journal.Store]. It renews its leases in the background, and one lapses 20
// seconds after its last renewal. While the database is away, calls wait up to 30 seconds for it.
type Store struct {
	pool *pgxpool.Pool
	// renewals has a connection of its own, so that a busy process keeps its leases.
	renewals *pgxpool.Pool
	term     time.Duration
	// lastHeard is when the database last answered a renewal.
	lastHeard atomic.Pointer[time.Time]

	channel  string // on which notices go
	outbox   outbox
	watchers sync.Map // the keys point to their functions

	stop       context.CancelFunc
	background sync.WaitGroup
	closed     sync.Once

	mu     sync.Mutex
	leases map[string]*heldLease // by run
}

var (
	_ journal.Store     = (*Store)(nil)
	_ journal.Scheduler = (*Store)(nil)
	_ journal.Notifier  = (*Store)(nil)
	_ journal.Ledger    = (*Store)(nil)
)

// Open connects to the database at a postgres:// URL, and brings its tables up to date. It fails if the
// database is out of reach or has a newer schema. Its errors never hold the URL's password.
func Open(ctx context.Context, url string) (*Store, error) { return open(ctx, url, leaseTerm) }

func open(ctx context.Context, url string, term time.Duration) (_ *Store, err error) {
	s := &Store{term: term, leases: map[string]*heldLease{}, outbox: outbox{filled: make(chan struct{}, 1)}}
	if s.pool, err = pgschema.Connect(ctx, url, 8); err != nil {
		return nil, err
	}
	if err = pgschema.Migrate(ctx, s.pool, func() error { return migrateJournal(ctx, s.pool) }); err == nil {
		err = s.pool.QueryRow(ctx, `SELECT name FROM channel`).Scan(&s.channel)
	}
	if err == nil {
		s.renewals, err = pgschema.Connect(ctx, url, 1)
	}
	if err != nil {
		s.pool.Close()
		return nil, err
	}
	listener, _ := s.listen(ctx) // keepListening tries again
	s.lastHeard.Store(new(time.Now()))
	ctx, s.stop = context.WithCancel(context.Background())
	s.background.Go(func() { s.keepRenewing(ctx) })
	s.background.Go(func() { s.keepSending(ctx) })
	s.background.Go(func() { s.keepListening(ctx, listener) })
	return s, nil
}

// Close releases every lease. It can be called twice.
func (s *Store) Close() (err error) {
	s.closed.Do(func() {
		s.stop()
		s.background.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // they lapse anyway
		defer cancel()
		for _, held := range s.allLeases() {
			err = errors.Join(err, s.Release(ctx, held.lease))
		}
		s.renewals.Close()
		s.pool.Close()
	})
	return err
}

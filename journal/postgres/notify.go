package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/journal"
)

const (
	// pieceBytes leaves room for a piece's place within NOTIFY's 8000 bytes.
	pieceBytes = 7900
	// maxUnsentBytes bounds the notices that wait for a slow database.
	maxUnsentBytes = 4 << 20
	// sendGap lets the notices of all of a process's runs share a transaction.
	sendGap = 25 * time.Millisecond
	// sendTimeout gives up on notices that have grown old.
	sendTimeout = 2 * time.Second
)

// An outbox holds the notices that are yet to be sent. They are no part of a run's commits, since
// PostgreSQL commits the transactions that notify one at a time, and refuses them if a listener is far behind.
type outbox struct {
	mu      sync.Mutex
	notices []journal.Notice
	bytes   int
	filled  chan struct{}
}

// Notify implements [journal.Notifier].
func (s *Store) Notify(notice journal.Notice) {
	box, size := &s.outbox, len(notice.Live)+64
	box.mu.Lock()
	defer box.mu.Unlock()
	if box.bytes+size > maxUnsentBytes {
		return
	}
	box.notices, box.bytes = append(box.notices, notice), box.bytes+size
	select {
	case box.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (notices []journal.Notice) {
	o.mu.Lock()
	defer o.mu.Unlock()
	notices, o.notices, o.bytes = o.notices, nil, 0
	return notices
}

func (s *Store) keepSending(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			s.send()
			return
		case <-s.outbox.filled:
			s.send()
			time.Sleep(sendGap)
		}
	}
}

// send is not tried again, since watchers would get text twice. They make up for what is lost.
func (s *Store) send() {
	if notices := s.outbox.take(); len(notices) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
		defer cancel()
		_, _ = s.pool.Exec(ctx, `SELECT pg_notify($1, piece) FROM unnest($2::text[]) AS piece`, s.channel, split(notices))
	}
}

// split writes notices as payloads of the form "PLACE COUNT TEXT". Those of one transaction arrive together and in
// order, and their places keep PostgreSQL from dropping any as a repeat. The text is ASCII, so it can be cut anywhere.
func split(notices []journal.Notice) (payloads []string) {
	text, _ := json.Marshal(notices) // cannot fail
	pieces := slices.Collect(slices.Chunk(text, pieceBytes))
	for i, piece := range pieces {
		payloads = append(payloads, fmt.Sprintf("%d %d %s", i+1, len(pieces), piece))
	}
	return payloads
}

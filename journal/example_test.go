package journal_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A run's log is written under a lease, and a newer lease shuts the older one out.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "journal")
	check(err)
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, dir)
	check(err)
	defer store.Close()

	batch := func(seq int64, event string, status journal.Status) journal.Batch {
		return journal.Batch{Records: []journal.Record{{Seq: seq, Event: []byte(event)}}, Status: status}
	}
	check(store.PutBlob(ctx, "digest", func() ([]byte, error) { return []byte("the program"), nil }))
	old, err := store.Create(ctx, journal.Run{ID: "ticket-42", Program: "digest", Created: time.Now()}, batch(1, "started", journal.Running))
	check(err)
	check(store.Release(ctx, old))

	lease, err := store.Claim(ctx, "ticket-42")
	check(err)
	err = store.Append(ctx, old, batch(2, "too late", journal.Failed))
	fmt.Println("fenced:", errors.Is(err, journal.ErrFenced))
	check(store.Append(ctx, lease, batch(2, "completed", journal.Completed)))

	records, err := store.Read(ctx, "ticket-42", 0, 100)
	check(err)
	for _, record := range records {
		fmt.Println(record.Seq, string(record.Event))
	}
	// Output:
	// fenced: true
	// 1 started
	// 2 completed
}

package postgres

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/journaltest"
)

func connect(t testing.TB, url string, term time.Duration) *Store {
	t.Helper()
	store, err := open(t.Context(), url, term)
	expect(t, err, nil)
	t.Cleanup(func() { store.Close() })
	return store
}

func expect(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func record(seq int64) journal.Batch {
	return journal.Batch{Status: journal.Running, Records: []journal.Record{{Seq: seq, Event: []byte("event")}}}
}

func create(t testing.TB, store *Store, id string) journal.Lease {
	t.Helper()
	expect(t, store.PutBlob(t.Context(), "digest", func() ([]byte, error) { return []byte("wasm"), nil }), nil)
	lease, err := store.Create(t.Context(), journal.Run{ID: id, Program: "digest"}, record(1))
	expect(t, err, nil)
	return lease
}

func TestContract(t *testing.T) {
	journaltest.Run(t, func(t *testing.T) func() journal.Store {
		url := pgtest.Database(t)
		return func() journal.Store { return connect(t, url, leaseTerm) }
	})
}

func TestAMissingRecordIsDamage(t *testing.T) {
	url := pgtest.Database(t)
	store := connect(t, url, leaseTerm)
	expect(t, store.Append(t.Context(), create(t, store, "a"), record(2)), nil)
	pgtest.Exec(t, url, `DELETE FROM rssrun.records WHERE seq = 2`)
	_, err := store.Read(t.Context(), "a", 0, 10)
	expect(t, err, journal.ErrDamaged)
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := pgtest.Database(t)
	connect(t, url, leaseTerm)
	pgtest.Exec(t, url, `INSERT INTO rssrun.migrations VALUES (99)`)
	if _, err := Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "upgrade rssrun") {
		t.Fatalf("got %v", err)
	}
}

func TestErrorsLeaveThePasswordOut(t *testing.T) {
	server, _ := url.Parse(pgtest.Database(t))
	for form, want := range map[string]string{
		"postgres://ann:hunter2@HOST/db":                        "authentication failed",
		"postgres://HOST/db?user=ann&password=hunter2":          "authentication failed",
		"postgres://HOST/db?password=hunter2&sslmode=sometimes": "malformed",
		"postgres://ann:1/hunter2@HOST/db":                      "malformed",
		"postgres://ann:x@hunter2@HOST/db":                      "malformed",
		"postgres://ann:hunter2%zz@HOST/db":                     "malformed",
		"mysql://ann:hunter2@HOST/db":                           "malformed",
		"password=hunter2":                                      "malformed",
	} {
		_, err := Open(t.Context(), strings.Replace(form, "HOST", server.Host, 1))
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, runs := range []int{1, 16} {
		b.Run(fmt.Sprint(runs, "runs"), func(b *testing.B) {
			store := connect(b, pgtest.Database(b), leaseTerm)
			var leases []journal.Lease
			for i := range runs {
				leases = append(leases, create(b, store, fmt.Sprint(i)))
			}
			b.ResetTimer()
			var drivers sync.WaitGroup
			for _, lease := range leases {
				drivers.Go(func() {
					for seq := range int64(b.N / runs) {
						batch := record(seq + 2)
						batch.Records[0].Event = make([]byte, 1000)
						if err := store.Append(b.Context(), lease, batch); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			drivers.Wait()
		})
	}
}

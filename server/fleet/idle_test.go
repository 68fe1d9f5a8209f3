//go:build linux

package fleet

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/postgres"
	"github.com/rssrun/rssrun/journal/sqlite"
)

// idleTime is long enough for PostgreSQL's statistics, and for CPU time that is counted in 10 ms.
const idleTime = 20 * time.Second

// onEachStore measures a server that drives runs itself, and whose model never answers.
func onEachStore(b *testing.B, measure func(b *testing.B, server *node, database string)) {
	shared := newSite(b, "", modeltest.Hang())
	for _, name := range []string{"SQLite", "Postgres"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				site := new(*shared)
				if site.t, site.workspaces = b, b.TempDir(); name == "Postgres" {
					site.database = pgtest.Database(b)
				}
				measure(b, site.start("serve", "--listen", "127.0.0.1:0"), site.database)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkIdleStreams follows 200 runs, of which 16 wait for their model and the rest are queued.
func BenchmarkIdleStreams(b *testing.B) {
	onEachStore(b, func(b *testing.B, server *node, database string) {
		program := server.upload(`{"op":"provider.call"}`)
		for range 200 {
			url := fmt.Sprintf("http://%s/v1/runs/%s/events", serverAddress.FindString(server.output()), server.submitTo(program, "go"))
			request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
			check(b, err)
			request.Header.Set("Authorization", "Bearer "+token)
			stream, err := http.DefaultClient.Do(request)
			check(b, err)
			defer stream.Body.Close()
			if stream.StatusCode != http.StatusOK {
				b.Fatal(stream.Status)
			}
		}
		measureIdle(b, server, database, "")
	})
}

// BenchmarkWaitingRuns has 100,000 runs wait for a timer or a signal, and then 1,000 more fall due at once.
func BenchmarkWaitingRuns(b *testing.B) {
	onEachStore(b, func(b *testing.B, server *node, database string) {
		var originals []string
		for _, wait := range []string{`{"op":"timer.sleep","ms":86400000}`, `{"op":"signal.wait","name":"paid"}`} {
			id := server.submitTo(server.upload(wait), "wait")
			server.events(id) // until it is suspended
			originals = append(originals, id)
		}
		measureIdle(b, server, database, "none-")
		for _, id := range originals {
			server.multiply(database, id, 50_000)
		}
		measureIdle(b, server, database, "100k-")
		measureWaking(b, server, server.openStore(database))
	})
}

func (n *node) upload(request string) string {
	var program struct{ Digest string }
	check(n.t, json.Unmarshal(n.call("POST", "/v1/programs", []byte(tinyloop.Of(request))), &program))
	return program.Digest
}

func (n *node) openStore(database string) (store journal.Store) {
	var err error
	if database == "" {
		store, err = sqlite.Open(n.t.Context(), filepath.Join(n.home, "state"))
	} else {
		store, err = postgres.Open(n.t.Context(), database)
	}
	check(n.t, err)
	n.t.Cleanup(func() { store.Close() })
	return store
}

// multiply copies the rows of a run that a worker has set aside, in one transaction, which takes seconds where
// [copyRun] would take minutes. The copies' events still name the original, so they are only fit to wait.
func (n *node) multiply(database, id string, copies int) {
	columns := "owner, parent, title, program, status, created, updated, last_seq, token, wake, signals, due, workspace, labels"
	records := `SELECT copy.number, seq, event, private FROM original JOIN records ON run = original.number`
	if database == "" {
		records = `SELECT (copy.number << 32) + (position & 0xffffffff), checksum, event, private FROM original JOIN records ON position >> 32 = original.number`
	} else {
		columns += ", wants_driver, claim, lease_until"
	}
	statements := fmt.Sprintf(`
		WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < %[1]d)
		INSERT INTO runs (id, %[2]s) SELECT id || '-' || n, %[2]s FROM runs, counter WHERE id = '%[3]s';
		WITH original AS (SELECT number FROM runs WHERE id = '%[3]s')
		INSERT INTO records %[4]s CROSS JOIN runs AS copy WHERE copy.id LIKE '%[3]s-%%'`, copies, columns, id, records)
	if database != "" {
		pgtest.Exec(n.t, database, `SET search_path = rssrun;`+statements)
		// Autovacuum would do this within a minute. Until then, the server's plans are those for an empty table.
		pgtest.Exec(n.t, database, `VACUUM ANALYZE rssrun.runs`)
		return
	}
	db, err := sql.Open("sqlite", filepath.Join(n.home, "state", "journal.db")+"?_pragma=busy_timeout(30000)")
	check(n.t, err)
	_, err = db.ExecContext(n.t.Context(), statements)
	check(n.t, errors.Join(err, db.Close()))
}

// copyRun stores copies of a run up to its LastSeq, where it was suspended, as a worker would have left them.
func copyRun(b *testing.B, store journal.Store, original journal.Run, copies int) {
	id := original.ID
	records, err := store.Read(b.Context(), id, 0, int(original.LastSeq))
	check(b, err)
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(64)
	for i := range copies {
		group.Go(func() error {
			run, batch := original, journal.Batch{Status: journal.Suspended, Wake: original.Wake}
			run.ID = fmt.Sprintf("%s%08x", id[:16], i)
			for _, record := range records {
				record.Event = bytes.ReplaceAll(record.Event, []byte(`"`+id), []byte(`"`+run.ID))
				batch.Records = append(batch.Records, record)
			}
			return storeDismissed(ctx, store, run, batch)
		})
	}
	check(b, group.Wait())
}

func storeDismissed(ctx context.Context, store journal.Store, run journal.Run, batch journal.Batch) error {
	lease, err := store.Create(ctx, run, batch)
	if err != nil {
		return err
	}
	return errors.Join(store.(journal.Scheduler).Dismiss(ctx, run), store.Release(ctx, lease))
}

func measureIdle(b *testing.B, server *node, database, prefix string) {
	pid := fmt.Sprint(server.Process.Pid)
	counters := func() (cpuSeconds, transactions float64) {
		var user, system float64 // fields 14 and 15, in 10 ms
		_, err := fmt.Sscan(strings.Join(strings.Fields(readProc(b, pid+"/stat"))[13:], " "), &user, &system)
		check(b, err)
		if database != "" {
			pgtest.Exec(b, database, `SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()`, &transactions)
		}
		return (user + system) / 100, transactions
	}
	time.Sleep(12 * time.Second) // an idle connection reports its transactions up to 10 seconds late
	cpuBefore, transactionsBefore := counters()
	time.Sleep(idleTime)
	cpu, transactions := counters()
	b.ReportMetric(100*(cpu-cpuBefore)/idleTime.Seconds(), prefix+"cpu-%")
	b.ReportMetric(mebibytes(b, pid+"/status", "RssAnon"), prefix+"MiB")
	if database != "" {
		b.ReportMetric((transactions-transactionsBefore)/idleTime.Seconds(), prefix+"transactions/s")
	}
}

// measureWaking copies a run that has slept briefly, and gives all of the copies one wake time.
func measureWaking(b *testing.B, server *node, store journal.Store) {
	const runs = 1000
	id := server.submitTo(server.upload(`{"op":"timer.sleep","ms":3000}`), "sleep")
	events := server.events(id)
	original, err := store.Run(b.Context(), id)
	check(b, err)
	suspension := slices.IndexFunc(events, func(event host.Event) bool { return event.Type == host.RunSuspended })
	original.LastSeq, original.Wake = events[suspension].Seq, time.Now().Add(15*time.Second)
	copyRun(b, store, original, runs)
	await(b, "the runs to wake and end", func() bool {
		ended, err := store.List(b.Context(), journal.Filter{Status: journal.Completed})
		check(b, err)
		return len(ended) == 1+runs
	})
	b.ReportMetric(time.Since(original.Wake).Seconds(), "s-to-wake-1000")
}

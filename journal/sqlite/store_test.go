package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/journaltest"
)

func open(t *testing.T, dir string) *Store {
	store, err := Open(t.Context(), dir)
	if err != nil {
		t.Error(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func TestContract(t *testing.T) {
	journaltest.Run(t, func(t *testing.T) func() journal.Store {
		dir := filepath.Join(t.TempDir(), "odd #name %41")
		return func() journal.Store { return open(t, dir) }
	})
}

func TestDamageIsReportedAndNeverHalfRead(t *testing.T) {
	for _, damage := range []string{
		`UPDATE records SET event = x'00' WHERE position & 15 = 2`,
		`DELETE FROM records WHERE position & 15 = 2`,
		`DELETE FROM records WHERE position & 15 = 3`,
		`UPDATE runs SET last_seq = 2`,
	} {
		store := open(t, t.TempDir())
		records := []journal.Record{{Seq: 1, Event: []byte("a")}, {Seq: 2, Event: []byte("b")}, {Seq: 3, Event: []byte("c")}}
		if err := store.PutBlob(t.Context(), "", func() ([]byte, error) { return []byte("wasm"), nil }); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Create(t.Context(), journal.Run{ID: "a"}, journal.Batch{Records: records}); err != nil {
			t.Fatal(err)
		}
		if _, err := store.reader.Exec(damage); err != nil {
			t.Fatal(err)
		}
		if got, err := store.Read(t.Context(), "a", 0, 10); got != nil || !errors.Is(err, journal.ErrDamaged) {
			t.Errorf("%s: got %v, %v", damage, got, err)
		}
	}
}

func TestAFileThatIsNoJournalIsLeftAlone(t *testing.T) {
	for _, content := range []string{"", strings.Repeat("not a database ", 500)} {
		path := filepath.Join(t.TempDir(), "journal.db")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Open(t.Context(), filepath.Dir(path))
		if after, _ := os.ReadFile(path); !errors.Is(err, journal.ErrDamaged) || string(after) != content {
			t.Errorf("got %v", err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if _, err := open(t, dir).reader.Exec("PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "upgrade rssrun") {
		t.Fatalf("got %v", err)
	}
}

func TestTheLogIsCheckpointedLongBeforeSQLiteWouldDoSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := open(t, t.TempDir())
		for range 10 * commitsPerCheckpoint {
			if _, err := store.Pace(t.Context(), "key", time.Second); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		log, err := os.Stat(store.path + "-wal")
		if err != nil {
			t.Fatal(err)
		}
		if pages := log.Size() / 4096; pages > 2*commitsPerCheckpoint {
			t.Errorf("the log has grown to %d pages", pages)
		}
	})
}

func TestAChangeThatFailsLeavesThoseThatShareItsCommit(t *testing.T) {
	store := open(t, t.TempDir())
	refused := errors.New("refused")
	insert := func(key string, outcome error) *change {
		return &change{apply: func(w *writer) error { return errors.Join(w.exec(`INSERT INTO backlogs VALUES (?, 0)`, key), outcome) }}
	}
	group := []*change{insert("a", nil), insert("b", refused), insert("c", nil)}
	var kept string
	if err := errors.Join(store.writer.commit(group), store.writer.scan(&kept, `SELECT group_concat(key) FROM backlogs`)); err != nil {
		t.Fatal(err)
	}
	if kept != "a,c" || !errors.Is(group[1].err, refused) {
		t.Errorf("kept %s, and the failed change got %v", kept, group[1].err)
	}
}

// BenchmarkSharedCommits shows what the writer's queue is for: without it, a change costs a sync however many are waiting.
func BenchmarkSharedCommits(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(strconv.Itoa(writers), func(b *testing.B) {
			store, err := Open(b.Context(), b.TempDir())
			if err != nil {
				b.Fatal(err)
			}
			defer store.Close()
			b.ResetTimer()
			var writing sync.WaitGroup
			for first := range writers {
				writing.Go(func() {
					for i := first; i < b.N; i += writers {
						if _, err := store.Pace(b.Context(), "key", time.Second); err != nil {
							b.Error(err)
						}
					}
				})
			}
			writing.Wait()
		})
	}
}

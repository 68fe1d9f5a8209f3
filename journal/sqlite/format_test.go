package sqlite

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func formatOne(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/format1/state")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func schemaOf(t *testing.T, s *Store) (schema string) {
	err := s.reader.QueryRow(`SELECT group_concat(sql, ';' ORDER BY name) || (SELECT user_version FROM pragma_user_version) FROM sqlite_schema`).Scan(&schema)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestManyProcessesCanMeetFormatOneAtOnce(t *testing.T) {
	dir := formatOne(t)
	var opening sync.WaitGroup
	for range 6 {
		opening.Go(func() { open(t, dir) })
	}
	opening.Wait()
	if upgraded, fresh := schemaOf(t, open(t, dir)), schemaOf(t, open(t, t.TempDir())); upgraded != fresh || !strings.HasSuffix(fresh, fmt.Sprint(format)) {
		t.Errorf("an upgraded store has\n%s\nand a new one\n%s", upgraded, fresh)
	}
}

func TestTheStoreKeptForFormatTwoHasAllOfThatFormat(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/format2/state")); err != nil {
		t.Fatal(err)
	}
	if kept, fresh := schemaOf(t, open(t, dir)), schemaOf(t, open(t, t.TempDir())); kept != fresh {
		t.Errorf("it has\n%s\nand a new one\n%s\nUntil format 2 is released, run: go test ./host -run FormatTwo -remake-format2", kept, fresh)
	}
}

// Format 1 does not say which suspended runs have been answered, or were only cut off by a shutdown.
func TestAnUpgradeMakesEachUnendedRunOfAServerDue(t *testing.T) {
	dir := formatOne(t)
	old := connect(dir+"/journal.db", 1)
	if _, err := old.Exec(`UPDATE runs SET owner = 'ann'`); err != nil || old.Close() != nil {
		t.Fatal(err)
	}
	if due, _, err := open(t, dir).Due(t.Context()); err != nil || len(due) != 1 || due[0].Status != journal.Suspended {
		t.Errorf("got %v, %v", due, err)
	}
}

func TestAFailedUpgradeChangesNothing(t *testing.T) {
	dir := formatOne(t)
	old := &Store{reader: connect(dir+"/journal.db", 1)}
	defer old.reader.Close()
	if _, err := old.reader.Exec(`CREATE INDEX signals_by_run ON signals (run)`); err != nil { // in the way of the last step
		t.Fatal(err)
	}
	before := schemaOf(t, old)
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "cannot upgrade") || schemaOf(t, old) != before {
		t.Errorf("got %v, and\n%s", err, schemaOf(t, old))
	}
}

func TestDueRunsAreFoundWithoutReadingThoseThatWait(t *testing.T) {
	store := open(t, t.TempDir())
	for _, query := range []string{selectDue, selectNext} {
		rows, err := store.reader.Query(`EXPLAIN QUERY PLAN `+query, 0)
		if err != nil {
			t.Fatal(err)
		}
		var plan, step string
		for rows.Next() && rows.Scan(new(int), new(int), new(int), &step) == nil {
			plan += step + "\n"
		}
		if rows.Close(); strings.Contains(plan, "SCAN") || !strings.Contains(plan, "runs_by_due (due") {
			t.Errorf("%s:\n%s", query, plan)
		}
	}
}

package sqlite

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/rssrun/rssrun/journal"
)

func TestLongEventsAreReadCountedCheckedAndRemovedWhole(t *testing.T) {
	ctx, store, random := t.Context(), open(t, t.TempDir()), rand.NewChaCha8([32]byte{})
	var records []journal.Record
	var total int64
	for i, size := range []int{partBytes - 1, partBytes, partBytes + 1, 1, 2 * partBytes, 3*partBytes + 7} {
		event := make([]byte, size)
		_, _ = random.Read(event)
		records, total = append(records, journal.Record{Seq: int64(i + 1), Event: event, Private: []byte("p")}), total+int64(size)+1
	}
	blobErr := store.PutBlob(ctx, "", func() ([]byte, error) { return []byte("wasm"), nil })
	lease, err := store.Create(ctx, journal.Run{ID: "a"}, journal.Batch{Records: records})
	if err := errors.Join(blobErr, err); err != nil {
		t.Fatal(err)
	}
	for after := range records {
		if got, err := store.Read(ctx, "a", int64(after), 10); err != nil || !reflect.DeepEqual(got, records[after:]) {
			t.Errorf("the records after %d differ: %v", after, err)
		}
	}
	if size, err := store.Size(ctx, "a"); err != nil || size != total {
		t.Errorf("the size is %d, not %d: %v", size, total, err)
	}
	if _, err := store.reader.Exec(`DELETE FROM overflow WHERE length(data) = 1`); err != nil {
		t.Fatal(err)
	}
	if got, err := store.Read(ctx, "a", 0, 10); got != nil || !errors.Is(err, journal.ErrDamaged) {
		t.Errorf("with a part lost, got %d records and %v", len(got), err)
	}
	var left int
	if err := errors.Join(store.Remove(ctx, lease), store.reader.QueryRow(`SELECT count(*) FROM overflow`).Scan(&left)); err != nil || left > 0 {
		t.Errorf("%d parts are left: %v", left, err)
	}
}

package postgres

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
)

func TestAnotherProcessReadsAnArtifactWhileItGrows(t *testing.T) {
	url := pgtest.Database(t)
	driver := connect(t, url, leaseTerm)
	create(t, driver, "a")
	here, _ := artifacts.New(driver.Artifacts(), artifacts.Quotas{})
	there, _ := artifacts.New(connect(t, url, leaseTerm).Artifacts(), artifacts.Quotas{})
	writer, err := here.Scope("a").Create()
	expect(t, err, nil)
	open := func() *artifacts.Reader {
		reader, err := there.Scope("a").Open(writer.ID())
		expect(t, err, nil)
		return reader
	}
	expect(t, iotest.TestReader(open(), []byte{}), nil)

	data := make([]byte, 2*chunkSize+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	_, err = writer.Write(data[:100])
	expect(t, err, nil)
	for began := time.Now(); open().Size() == 0 && time.Since(began) < time.Minute; {
		time.Sleep(chunkLinger / 10)
	}
	early := open()
	for part := range slices.Chunk(data[100:], 100_000) {
		_, err = writer.Write(part)
		expect(t, err, nil)
	}
	expect(t, writer.Close(), nil)
	expect(t, iotest.TestReader(early, data[:100]), nil)
	if got, err := io.ReadAll(open()); err != nil || !bytes.Equal(got, data) {
		t.Errorf("read %d bytes of %d: %v", len(got), len(data), err)
	}

	_, err = there.Scope("b").Open(writer.ID())
	expect(t, err, artifacts.ErrNotFound)
	size, _ := there.Size("a")
	if owners, _ := there.Owners(); size != int64(len(data)) || fmt.Sprint(owners) != "[a]" {
		t.Errorf("%v have stored %d bytes", owners, size)
	}
	late := open()
	expect(t, there.Remove("a"), nil)
	_, err = io.ReadAll(late)
	expect(t, err, artifacts.ErrNotFound)
}

func TestOnlyBeforeARunExistsAreItsArtifactsWrittenWithNoLease(t *testing.T) {
	url := pgtest.Database(t)
	driver := connect(t, url, leaseTerm)
	store, _ := artifacts.New(connect(t, url, leaseTerm).Artifacts(), artifacts.Quotas{})
	id, err := store.Scope("a").Put([]byte("attached"))
	expect(t, err, nil)
	create(t, driver, "a")
	reader, err := store.Scope("a").Open(id)
	expect(t, err, nil)
	expect(t, iotest.TestReader(reader, []byte("attached")), nil)
	_, err = store.Scope("a").Put([]byte("late"))
	expect(t, err, journal.ErrFenced)
}

package vm

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// endless holds guests that would compute for minutes or more.
func endless() map[string]w.Module {
	const big = 64 << 20
	roomy := func(m w.Module) w.Module { m.Memory = "\x00" + w.U(big/pageSize); return m }

	start := w.Module{Functions: []w.Function{{}, {Code: w.Forever("")}}, Start: w.U(1)}

	var tree w.Module // no loop and little depth, but 2^60 calls
	for i := range 60 {
		tree.Functions = append(tree.Functions, w.Function{Code: w.Call(i+1) + w.Call(i+1)})
	}
	tree.Functions = append(tree.Functions, w.Function{})

	table := w.Main(w.Forever(w.I32(0) + "\xd2\x00" + w.I32(1<<20) + "\xfc\x11\x00"))
	table.Tables = []w.Bytes{"\x70\x00" + w.U(1<<20)}

	write := func(fd int32, content string) w.Module {
		m := roomy(withWASI("fd_write", 4, w.Forever(w.I32(fd)+w.I32(0)+w.I32(1024)+w.I32(9000)+w.Call(0)+drop)))
		m.Data = []w.Bytes{w.Data(0, strings.Repeat("\x00\x00\x01\x00\x00\x00\x01\x00", 1024)), w.Data(pageSize, strings.Repeat(content, pageSize))}
		return m
	}
	return map[string]w.Module{
		"loop":           w.Main(w.Forever("")),
		"start function": start,
		"tree of calls":  tree,
		"memory.fill":    roomy(w.Main(strings.Repeat(w.I32(0)+w.I32(1)+w.I32(big)+"\xfc\x0b\x00", 2000) + w.Forever(""))),
		"memory.copy":    roomy(w.Main(w.Forever(w.I32(0) + w.I32(1) + w.I32(big-1) + "\xfc\x0a\x00\x00"))),
		"memory.grow":    w.Main(w.Forever(w.I32(0) + "\x40\x00" + drop)),
		"table.fill":     table,
		"random_get":     roomy(withWASI("random_get", 2, w.Forever(w.I32(0)+w.I32(big)+w.Call(0)+drop))),
		"blank lines":    write(1, "\n"),
		"log":            write(2, "x"),
	}
}

func TestEndlessGuestsStop(t *testing.T) {
	for name, guest := range endless() {
		t.Run(name, func(t *testing.T) {
			m := compile(t, guest)
			wantFault(t, m.Run(t.Context(), Guest{Limits: Limits{MaxTime: 20 * time.Millisecond}}), FaultTime, "20ms")

			interrupted := errors.New("interrupted")
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(5*time.Millisecond, func() {
				runtime.GC() // hangs the process unless the guest yields
				cancel(interrupted)
			})
			if err := m.Run(ctx, Guest{Limits: Limits{MaxTime: time.Hour}}); !errors.Is(err, interrupted) {
				t.Fatalf("got %v", err)
			}
		})
	}
}

func TestAGoGuestThatSpinsStops(t *testing.T) {
	_, err := runGo(t.Context(), t, "spin", Guest{Limits: Limits{MaxTime: 100 * time.Millisecond}})
	wantFault(t, err, FaultTime, "100ms")
}

func TestWaitingForRepliesIsNotComputingTime(t *testing.T) {
	m := compile(t, withBridge(strings.Repeat(ping+drop, 3)))
	synctest.Test(t, func(t *testing.T) { // where only waiting takes time, however busy the machine
		err := m.Run(t.Context(), Guest{
			Limits: Limits{MaxTime: 200 * time.Millisecond},
			Call:   func(context.Context, []byte) (Reply, error) { time.Sleep(time.Second); return Reply{}, nil },
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestEndlessRecursionTakesLittleMemory(t *testing.T) {
	indirect := w.Main(w.I32(0) + "\x11\x00\x00")
	indirect.Tables = []w.Bytes{"\x70\x00\x01"}
	indirect.Elements = []w.Bytes{"\x00" + w.I32(0) + "\x0b" + w.Vector(w.U(0))}
	for _, guest := range []w.Module{w.Main(w.Call(0)), indirect} {
		m := compile(t, guest)
		n := allocatedBy(func() { wantFault(t, m.Run(t.Context(), Guest{}), FaultTrap, "stack overflow") })
		if n > 48<<20 {
			t.Errorf("allocated %d MiB", n>>20)
		}
	}
}

func TestDeepRecursionWorks(t *testing.T) {
	if requests, err := runGo(t.Context(), t, "recurse", Guest{}); err != nil || !slices.Equal(requests, []string{"100000"}) {
		t.Fatalf("got %q, %v", requests, err)
	}
}

func TestTablesAndReferencesTakeLittleMemory(t *testing.T) {
	guest := w.Main(w.Forever("\xd2\x00" + w.I32(1000) + "\xfc\x0f\x00" + drop))
	guest.Tables = []w.Bytes{"\x70\x00\x00"}
	m := compile(t, guest)
	n := allocatedBy(func() {
		wantFault(t, m.Run(t.Context(), Guest{Limits: Limits{MaxTime: 300 * time.Millisecond}}), FaultTime, "")
	})
	if n > 64<<20 {
		t.Errorf("allocated %d MiB", n>>20)
	}
}

func TestAGoGuestThatRunsOutOfMemorySaysSo(t *testing.T) {
	for _, behaviour := range []string{"hoard", "hoard-at-once"} {
		_, err := runGo(t.Context(), t, behaviour, Guest{Limits: Limits{MaxMemory: 32 << 20}})
		wantFault(t, err, FaultMemory, "32 MiB")
	}
	_, err := runGo(t.Context(), t, "look", Guest{Limits: Limits{MaxMemory: 1000}})
	wantFault(t, err, FaultMemory, "to start")
}

func TestAModulesOwnMemoryMaximumIsNamed(t *testing.T) {
	guest := w.Main(w.I32(5) + "\x40\x00\x00")
	guest.Memory = "\x01\x01\x02"
	wantFault(t, compile(t, guest).Run(t.Context(), Guest{}), FaultMemory, "built with a maximum of 128 KiB")
}

func TestEachRunHasItsOwnMemoryLimit(t *testing.T) {
	// Grows until refused, then sends all its memory.
	m := compile(t, withBridge("\x03\x40"+w.I32(1)+"\x40\x00"+w.I32(-1)+"\x47\x0d\x00\x0b"+
		w.I32(0)+"\x3f\x00"+w.I32(pageSize)+"\x6c"+w.Call(0)+drop))
	var runs sync.WaitGroup
	for pages := 1; pages <= 20; pages++ {
		runs.Go(func() {
			got := 0
			err := m.Run(t.Context(), Guest{
				Limits: Limits{MaxMemory: int64(pages*pageSize + 5)},
				Call:   func(_ context.Context, all []byte) (Reply, error) { got = len(all); return Reply{}, nil },
			})
			if err != nil || got != pages*pageSize {
				t.Errorf("with room for %d pages: got %d bytes, %v", pages, got, err)
			}
		})
	}
	runs.Wait()
}

func TestRequestSizeIsBounded(t *testing.T) {
	m := compile(t, withBridge(ping+drop))
	if err := m.Run(t.Context(), Guest{Call: pong, Limits: Limits{MaxRequest: 4}}); err != nil {
		t.Fatal(err)
	}
	wantFault(t, m.Run(t.Context(), Guest{Limits: Limits{MaxRequest: 3}}), FaultBridge, "3 bytes")

	endlessLine := withWASI("fd_write", 4, w.Forever(w.I32(1)+w.I32(0)+w.I32(1)+w.I32(9)+w.Call(0)+drop))
	endlessLine.Data = []w.Bytes{w.Data(0, "\x00\x01\x00\x00\x00\x10\x00\x00")}
	wantFault(t, compile(t, endlessLine).Run(t.Context(), Guest{}), FaultBridge, "16 MiB")
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	guest := withWASI("fd_write", 4, w.Forever(w.I32(1)+w.I32(0)+w.I32(1)+w.I32(20)+w.Call(0)+drop))
	guest.Data = []w.Bytes{w.Data(0, "\x08\x00\x00\x00\x02\x00\x00\x00x\n")}
	reply := Reply{Body: make([]byte, 1<<20)}
	err := compile(t, guest).Run(t.Context(), Guest{Call: func(context.Context, []byte) (Reply, error) { return reply, nil }})
	wantFault(t, err, FaultBridge, "unread")
}

func TestTheLogIsBoundedAndItsTailKept(t *testing.T) {
	var log bytes.Buffer
	_, err := runGo(t.Context(), t, "shout", Guest{Log: &log})
	if tail := wantFault(t, err, FaultTrap, "status 7"); len(tail) != tailSize || !strings.HasSuffix(tail, "a\nlast words") {
		t.Errorf("got a tail of %d bytes", len(tail))
	}
	if notice := log.String()[MaxLog:]; notice != "\n[the rest of the log is dropped: the limit is 1 MiB]\n" {
		t.Errorf("past the limit came %.100q", notice)
	}
}

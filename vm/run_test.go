package vm

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// withBridge returns a guest whose functions 0 and 1 are call and reply, with "ping" at address 0.
func withBridge(code w.Bytes) w.Module {
	m := w.Main(code)
	m.Types = []w.Bytes{w.Type("\x7f\x7f", "\x7f"), w.Type("\x7f", "")}
	m.Imports = []w.Bytes{w.Import("rssrun_v1", "call", 1), w.Import("rssrun_v1", "reply", 2)}
	m.Data = []w.Bytes{w.Data(0, "ping")}
	return m
}

// withWASI returns a guest whose function 0 is the named one, which takes that many i32s.
func withWASI(name string, params int, code w.Bytes) w.Module {
	m := w.Main(code)
	m.Types = []w.Bytes{w.Type(strings.Repeat("\x7f", params), "\x7f")}
	m.Imports = []w.Bytes{w.Import("wasi_snapshot_preview1", name, 1)}
	return m
}

const drop = "\x1a"

var ping = w.I32(0) + w.I32(4) + w.Call(0)

func pong(context.Context, []byte) (Reply, error) { return Reply{Body: []byte("pong!")}, nil }

func TestImportsCarryRequestsAndReplies(t *testing.T) {
	// The second request is the first reply, by the length that call returned.
	m := compile(t, withBridge(w.I32(100)+ping+w.I32(100)+w.Call(1)+w.Call(0)+drop))
	var requests []string
	err := m.Run(t.Context(), Guest{Call: func(ctx context.Context, request []byte) (Reply, error) {
		requests = append(requests, string(request))
		return pong(ctx, request)
	}})
	if err != nil || !slices.Equal(requests, []string{"ping", "pong!"}) {
		t.Fatalf("got %q, %v", requests, err)
	}
}

func TestAnErrorFromCallEndsTheRun(t *testing.T) {
	finished := errors.New("finished")
	calls := 0
	g := Guest{Call: func(context.Context, []byte) (Reply, error) { calls++; return Reply{}, finished }}
	viaImports := compile(t, withBridge(w.Forever(ping+drop))).Run(t.Context(), g)
	_, viaStreams := runGo(t.Context(), t, "untidy", g)
	if viaImports != finished || viaStreams != finished || calls != 2 { //nolint:errorlint // exactly that error
		t.Fatalf("got %v and %v after %d calls", viaImports, viaStreams, calls)
	}
}

func TestAPanicInCallIsNotBlamedOnTheGuest(t *testing.T) {
	err := compile(t, withBridge(ping+drop)).Run(t.Context(), Guest{Call: func(context.Context, []byte) (Reply, error) { panic("oops") }})
	if err == nil || errors.As(err, new(*Fault)) || !strings.Contains(err.Error(), "oops") {
		t.Fatalf("got %#v", err)
	}
}

func TestStreamsTolerateUntidyLines(t *testing.T) {
	requests, err := runGo(t.Context(), t, "untidy", Guest{})
	want := []string{"one", "two", "three", "four", `"ONE\nTWO\nTHREE\nFOUR\n"`}
	if err != nil || !slices.Equal(requests, want) {
		t.Fatalf("got %q, %v", requests, err)
	}
}

func TestPollSeesAWaitingReplyAndOtherwiseTimesOut(t *testing.T) {
	const stdinReadable, oneSecond = 1, 2
	subscriptions := make([]byte, 2*subscriptionSize)
	subscriptions[0], subscriptions[8] = stdinReadable, eventRead
	subscriptions[subscriptionSize] = oneSecond
	copy(subscriptions[subscriptionSize+24:], "\x00\xca\x9a\x3b")
	// Polls, writes the first event's user data as a request, and does both again.
	round := w.I32(1000) + w.I32(100) + w.I32(2) + w.I32(50) + w.Call(0) + drop +
		w.I32(1) + w.I32(0) + w.I32(2) + w.I32(50) + w.Call(1) + drop
	guest := withWASI("poll_oneoff", 4, round+round)
	guest.Imports = append(guest.Imports, w.Import("wasi_snapshot_preview1", "fd_write", 1))
	guest.Data = []w.Bytes{w.Data(0, "\x64\x00\x00\x00\x01\x00\x00\x00\x10\x00\x00\x00\x01\x00\x00\x00\n"), w.Data(1000, string(subscriptions))}
	var woken []byte
	err := compile(t, guest).Run(t.Context(), Guest{Call: func(ctx context.Context, request []byte) (Reply, error) {
		woken = append(woken, request...)
		return pong(ctx, request)
	}})
	if err != nil || !bytes.Equal(woken, []byte{oneSecond, stdinReadable}) {
		t.Fatalf("got %v, %v", woken, err)
	}
}

func TestAGuestSeesNoFilesOrEnvironment(t *testing.T) {
	requests, err := runGo(t.Context(), t, "look", Guest{})
	if err != nil || !slices.Equal(requests, []string{"0 true true"}) {
		t.Fatalf("got %q, %v", requests, err)
	}
}

func TestGoGuestsAreDeterministic(t *testing.T) {
	start := time.Now()
	results := make([]string, 5)
	var runs sync.WaitGroup
	for i := range results {
		runs.Go(func() {
			g := Guest{Start: start}
			if i%2 == 0 {
				g.Sleep = sleepUntil
			}
			if i == 0 {
				g.Seed[0] = 1
			}
			requests, err := runGo(t.Context(), t, "chaos", g)
			if err != nil || len(requests) != 3 {
				t.Errorf("got %d requests, %v", len(requests), err)
			}
			results[i] = strings.Join(requests, "\n")
		})
	}
	runs.Wait()
	if len(slices.Compact(slices.Clone(results))) != 2 || results[0] == results[1] {
		t.Fatalf("want only the first run, with its own seed, to differ: %.100q", results)
	}
}

func TestClocksFollowRepliesAndNeverGoBack(t *testing.T) {
	start := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	for shift, want := range map[time.Duration]string{time.Hour: "2030-01-02 04:04:05", -time.Hour: "2030-01-02 03:04:05"} {
		requests, err := runGo(t.Context(), t, "clock", Guest{Start: start, Call: func(context.Context, []byte) (Reply, error) {
			return Reply{Time: start.Add(shift)}, nil
		}})
		if err != nil || !slices.Equal(requests, []string{"2030-01-02 03:04:05", want}) {
			t.Errorf("got %q, %v", requests, err)
		}
	}
}

func sleepUntil(_ context.Context, until time.Time) error {
	time.Sleep(time.Until(until))
	return nil
}

func TestSleep(t *testing.T) {
	passes := func(t *testing.T, behaviour string, g Guest) {
		if requests, err := runGo(t.Context(), t, behaviour, g); err != nil || !slices.Equal(requests, []string{"true"}) {
			t.Fatalf("got %q, %v", requests, err)
		}
	}
	t.Run("does not wait in a replay", func(t *testing.T) { passes(t, "sleep 10h", Guest{Start: time.Now()}) })
	t.Run("does not start again on resuming", func(t *testing.T) {
		passes(t, "sleep 10h", Guest{Start: time.Now().Add(-11 * time.Hour), Sleep: sleepUntil})
	})
	t.Run("waits when live, at no cost in computing time", func(t *testing.T) {
		if _, err := compileGoGuest(); err != nil { // it is shared, so it is made outside the bubble
			t.Fatal(err)
		}
		synctest.Test(t, func(t *testing.T) { // where only waiting takes time, however busy the machine
			start := time.Now()
			passes(t, "sleep 600ms", Guest{Start: start, Sleep: sleepUntil, Limits: Limits{MaxTime: 400 * time.Millisecond}})
			// Each time that the guest reads its clock, a tick of the sleep passes unwaited.
			if slept := time.Since(start); (slept - 600*time.Millisecond).Abs() > 100*tick {
				t.Fatalf("woke after %v", slept)
			}
		})
	})
	t.Run("can be cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := runGo(ctx, t, "sleep 10h", Guest{Start: time.Now(), Sleep: func(ctx context.Context, _ time.Time) error { cancel(); return ctx.Err() }})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	})
	t.Run("is bounded", func(t *testing.T) {
		_, err := runGo(t.Context(), t, "sleep 25h", Guest{})
		wantFault(t, err, FaultTime, "sleep")
	})
}

func TestAPanicComesWithTheLog(t *testing.T) {
	_, err := runGo(t.Context(), t, "panic", Guest{})
	if log := wantFault(t, err, FaultTrap, "status 2"); !strings.HasPrefix(log, "about to fail\npanic: out of ideas") {
		t.Fatalf("got the log %q", log)
	}
}

func TestATrapNamesItsFunction(t *testing.T) {
	guest := withBridge(w.Call(3))
	guest.Functions = append(guest.Functions, w.Function{Code: "\x00"})
	guest.Custom = w.Sized("name") + "\x01" + w.Sized(w.Vector("\x02"+w.Sized("outer"), "\x03"+w.Sized("inner")))
	wantFault(t, compile(t, guest).Run(t.Context(), Guest{}), FaultTrap, "unreachable\nwasm stack trace:\n\t.inner()\n\t.outer()")
}

func TestBadPointersTrap(t *testing.T) {
	outOfBoundsData := w.Main("")
	outOfBoundsData.Data = []w.Bytes{w.Data(1<<20, "x")}
	for name, guest := range map[string]w.Module{
		"request": withBridge(w.I32(-16) + w.I32(64) + w.Call(0) + drop),
		"reply":   withBridge(ping + drop + w.I32(pageSize-1) + w.Call(1)),
		"WASI":    withWASI("random_get", 2, w.I32(1)+w.I32(-1)+w.Call(0)+drop),
		"load":    w.Main(w.I32(pageSize) + "\x28\x00\x00" + drop),
		"data":    outOfBoundsData,
	} {
		t.Run(name, func(t *testing.T) {
			wantFault(t, compile(t, guest).Run(t.Context(), Guest{Call: pong}), FaultTrap, "")
		})
	}
}

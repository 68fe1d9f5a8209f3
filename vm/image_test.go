package vm

import (
	"bytes"
	"context"
	"strings"
	"testing"

	w "github.com/rssrun/rssrun/vm/internal/wasmtest"
)

func TestEveryRunStartsFromTheSameMemory(t *testing.T) {
	const at = 3*pageSize - 2 // across two pages, neither of them the first
	send := w.I32(at) + w.I32(4) + w.Call(0) + drop
	guest := withBridge(send + w.I32(at) + w.Call(1) + send)
	guest.Memory, guest.Data = "\x00\x05", []w.Bytes{w.Data(at, "ping")}

	dir := t.TempDir()
	for i, cache := range []string{dir, dir, ""} {
		engine, _ := NewEngine(cache)
		m, err := engine.Compile(t.Context(), guest.Encode())
		if err != nil {
			t.Fatal(err)
		}
		var requests []string
		for range 2 {
			err := m.Run(t.Context(), Guest{Call: func(_ context.Context, request []byte) (Reply, error) {
				requests = append(requests, string(request))
				return Reply{Body: bytes.ToUpper(request)}, nil
			}})
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(requests, " "); got != "ping PING ping PING" {
			t.Errorf("engine %d: got %q", i, got)
		}
		if err := engine.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDataOutOfBoundsTraps(t *testing.T) {
	guest := w.Main("")
	guest.Data = []w.Bytes{w.Data(pageSize-1, "ab")}
	wantFault(t, compile(t, guest).Run(t.Context(), Guest{}), FaultTrap, "out of bounds")
}

func TestPassiveDataKeepsItsIndex(t *testing.T) {
	const memoryInit = "\xfc\x08\x01\x00"
	guest := withBridge(w.I32(1) + w.I32(0) + w.I32(1) + memoryInit + ping + drop)
	guest.Data = append(guest.Data, "\x01"+w.Sized("o"))
	var got string
	err := compile(t, guest).Run(t.Context(), Guest{Call: func(_ context.Context, request []byte) (Reply, error) {
		got = string(request)
		return Reply{}, nil
	}})
	if err != nil || got != "pong" {
		t.Errorf("got %q, %v", got, err)
	}
}

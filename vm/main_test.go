package vm

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/vm/internal/wasmtest"
)

// sharedEngine spares the tests from compiling the Go guest more than once.
var sharedEngine *Engine

func TestMain(m *testing.M) {
	sharedEngine, _ = NewEngine("")
	status := m.Run()
	if sharedEngine.Close() != nil {
		status = 1
	}
	os.Exit(status)
}

var compileGoGuest = sync.OnceValues(func() (*Module, error) {
	wasm, err := wasmtest.Build("testdata/guest")
	if err != nil {
		return nil, err
	}
	return sharedEngine.Compile(context.Background(), wasm)
})

// runGo runs one behaviour of testdata/guest, and returns the requests that it made.
// Unless g has a Call, each is answered with itself in capitals.
func runGo(ctx context.Context, t *testing.T, behaviour string, g Guest) (requests []string, err error) {
	t.Helper()
	m, err := compileGoGuest()
	if err != nil {
		t.Fatal(err)
	}
	answer := g.Call
	g.Call = func(ctx context.Context, request []byte) (Reply, error) {
		if string(request) == "ready" {
			return Reply{Body: []byte(behaviour)}, nil
		}
		requests = append(requests, string(request))
		if answer != nil {
			return answer(ctx, request)
		}
		return Reply{Body: []byte(strings.ToUpper(string(request)))}, nil
	}
	err = m.Run(ctx, g)
	return requests, err
}

func compile(t *testing.T, source wasmtest.Module) *Module {
	t.Helper()
	m, err := sharedEngine.Compile(t.Context(), source.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantFault(t *testing.T, err error, kind FaultKind, message string) (log string) {
	t.Helper()
	var fault *Fault
	if !errors.As(err, &fault) || fault.Kind != kind || !strings.Contains(fault.Message, message) {
		t.Fatalf("got %#v, want a %s fault with %q", err, kind, message)
	}
	return fault.Log
}

// Package testhome makes home folders for tests that run real tools.
package testhome

import (
	"os"
	"testing"
	"testing/fstest"
)

// New returns a temporary home folder in which Go's telemetry is off. Otherwise the first go
// command in a home starts a process that outlives it, and writes there while the test cleans up.
func New(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	if err := os.CopyFS(home, fstest.MapFS{".config/go/telemetry/mode": {Data: []byte("off")}}); err != nil {
		t.Fatal(err)
	}
	return home
}

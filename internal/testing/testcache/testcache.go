// Package testcache lets the packages of one `go test` share rssrun's cache, so
// that Go's standard library and the JavaScript engine are compiled to Wasm once.
package testcache

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Dir returns a folder in the one where `go test` keeps its test binaries, and
// which it removes when it ends. For a binary that lies elsewhere, it returns own.
// A test that damages or empties a cache needs a private one.
// RSSRUN_TEST_CACHE names one to share between several runs of `go test`.
func Dir(own string) string {
	if dir := os.Getenv("RSSRUN_TEST_CACHE"); dir != "" {
		return dir
	}
	binary, err := os.Executable()
	work := filepath.Dir(filepath.Dir(binary))
	if err != nil || !strings.HasPrefix(filepath.Base(work), "go-build") {
		return own
	}
	return filepath.Join(work, "rssrun-cache")
}

// Main is a TestMain that runs the tests with *dir set as by [Dir].
func Main(m *testing.M, dir *string) {
	own, err := os.MkdirTemp("", "rssrun-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(own)
	*dir = Dir(own)
	m.Run()
}

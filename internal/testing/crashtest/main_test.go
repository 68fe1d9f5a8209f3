//go:build unix

// Package crashtest kills real processes that drive real runs, and checks what
// the journal and the workspace hold afterwards. It has only tests.
package crashtest

import (
	"context"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/host"
)

const (
	sharedVariable = "CRASHTEST_SHARED" // a folder with the driver, the loop and the compile cache
	lifeVariable   = "CRASHTEST_LIFE"   // makes this binary a driver
)

func shared(name string) string { return filepath.Join(os.Getenv(sharedVariable), name) }

// replayer has no run of its own, and keeps the loop compiled.
var replayer *host.Host

func TestMain(m *testing.M) {
	if encoded := os.Getenv(lifeVariable); encoded != "" {
		if err := drive(encoded); err != nil {
			log.Fatal(err)
		}
		os.Exit(0)
	}
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.checks", "25"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	flag.Parse()
	if os.Getenv(sharedVariable) == "" {
		dir := must(os.MkdirTemp("", "crashtest"))
		defer os.RemoveAll(dir)
		must(0, os.Setenv(sharedVariable, dir))
		// The driver is these same tests, with the failure points compiled in.
		build(nil, "test", "-c", "-vet=off", "-tags=failpoints", "-ldflags=-s -w", "-o", shared("driver"))
		build([]string{"GOOS=wasip1", "GOARCH=wasm"}, "build", "-o", shared("loop.wasm"), "./testdata/loop")
	}
	replayer = must(host.Open(context.Background(), host.Options{StateDir: shared("replayer"), CacheDir: shared("cache")}))
	defer replayer.Close()
	must(replayer.Load(context.Background(), shared("loop.wasm")))
	m.Run()
}

func build(env []string, args ...string) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		log.Panicf("go %v: %v\n%s", args, err, output)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package host_test

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
)

func TestCloseLeavesNoGoroutineOrDescriptor(t *testing.T) {
	use := func() {
		f := open(t)
		var runs sync.WaitGroup
		for range 3 {
			runs.Go(func() {
				f.run(f.task(use("terminal", `{"argv":["sleep","100"],"background":true}`, "terminal", shell("seq 50000"), "search_files", `{"pattern":"x"}`), say("done")))
			})
		}
		runs.Wait()
		must(f.Start(t.Context(), neverSuspending(f.puppet(spawn("", `"sleep 1h"`)+wait))))
		must(0, f.Close())
	}
	count := func() [2]int {
		descriptors, _ := os.ReadDir("/dev/fd")
		return [2]int{runtime.NumGoroutine(), len(descriptors)}
	}
	use() // the runtime opens a few things for good
	before := count()
	use()
	for tries := 0; count()[0] > before[0] || count()[1] > before[1]; tries++ {
		if time.Sleep(10 * time.Millisecond); tries == 500 {
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
			t.Fatalf("goroutines and descriptors went from %v to %v", before, count())
		}
	}
}

func TestImportingTheHostLinksNoFrontEnd(t *testing.T) {
	linked := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	contains(t, linked, "wazero")
	for _, unwanted := range []string{"internal/cli", "rssrun/server", "cobra", "esbuild", "programcache/source", "pgx", "opentelemetry", "modelcontextprotocol"} {
		if strings.Contains(linked, unwanted) {
			t.Errorf("package host links %s", unwanted)
		}
	}
}

func TestTheLoggerHearsOfRunsButNotTheirContent(t *testing.T) {
	var logged bytes.Buffer
	f := open(t, func(options *host.Options) {
		options.Logger = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	f.run(f.task(use("write_file", `{"path":"a","content":"PAYLOAD"}`), say("PAYLOAD")))
	contains(t, logged.String(), "msg=run.completed")
	equal(t, strings.Contains(logged.String(), "PAYLOAD"), false)
}

func TestTraceSeesTheBridgesTraffic(t *testing.T) {
	var traffic []string
	f := open(t, func(options *host.Options) {
		options.Trace = func(_ string, request, reply []byte) { traffic = append(traffic, string(request)+" "+string(reply)) }
	})
	f.run(f.puppet(`{"op":"thread.new"}`))
	equal(t, traffic[1], `{"op":"thread.new"} {"thread":"t1","ok":true}`)
	contains(t, traffic[2], "run.finish")
}

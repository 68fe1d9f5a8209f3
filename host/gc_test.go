package host_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

func everything() host.GCOptions { return host.GCOptions{Before: time.Now().Add(time.Hour)} }

// openWithOwnCache keeps GC away from the compiled programs that other tests share.
func openWithOwnCache(t *testing.T) *fixture {
	return open(t, func(options *host.Options) { options.CacheDir = t.TempDir() })
}

func (f *fixture) collect(options host.GCOptions, kind host.GarbageKind) (names []string) {
	for _, item := range must(f.GC(f.Context(), options)).Freed {
		if item.Kind == kind {
			names = append(names, item.Name)
		}
	}
	return names
}

func TestGCFreesOldEndedRunsAndNothingThatIsNeeded(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a loop afresh")
	}
	f := openWithOwnCache(t)
	task := f.task(use("terminal", shell("yes | head -c 100000")), say("done"))
	task.Settings.Sandbox.Off = true
	old := f.run(task)
	artifact := regexp.MustCompile(`artifact://[\w-]+`).FindString(old.of(host.ToolOutput)[0].Result.Content)
	task = f.task(script.Turn{Error: provider.Auth})
	task.Continue = old[0].RunID
	suspended := f.run(task)[0].RunID
	cutoff := time.Now()
	young := f.run(f.task(say("done")))[0].RunID
	orphan := filepath.Join(f.options.StateDir, "artifacts", "gone")
	must(0, os.CopyFS(orphan, os.DirFS("testdata/puppet")))

	planned := must(f.GC(t.Context(), host.GCOptions{Before: cutoff, DryRun: true}))
	equal(t, len(must(f.Runs(t.Context(), 0))), 3)
	equal(t, must(f.GC(t.Context(), host.GCOptions{Before: cutoff})), planned)
	_, err := f.Info(t.Context(), old[0].RunID)
	equal(t, errors.Is(err, journal.ErrNotFound), true)
	_, err = os.Stat(orphan)
	equal(t, os.IsNotExist(err), true)

	equal(t, f.collect(everything(), host.EndedRun), []string{young})
	must(0, must(f.Artifact(t.Context(), suspended, artifact)).Close())
	equal(t, f.resume(suspended, again(f.task(say("done")))).ending(), "completed")
	equal(t, must(f.GC(t.Context(), everything())).KeptBytes, 0)
	equal(t, len(must(os.ReadDir(filepath.Dir(orphan)))), 0)
}

func TestGCFreesAProgramWhoseRunWasNeverStored(t *testing.T) {
	f := openWithOwnCache(t)
	store := must(sqlite.Open(t.Context(), f.options.StateDir))
	defer store.Close()
	must(0, store.PutBlob(t.Context(), "left", func() ([]byte, error) { return []byte("wasm"), nil }))
	for _, dryRun := range []bool{true, false} {
		equal(t, must(f.GC(t.Context(), host.GCOptions{DryRun: dryRun})).Freed, []host.Garbage{{Kind: host.OrphanedProgram, Name: "left", Bytes: 4}})
	}
	equal(t, f.collect(everything(), host.OrphanedProgram), nil)
}

func TestGCMakesRoomFromCachesAndThenTheOldestRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a loop afresh")
	}
	f := openWithOwnCache(t)
	var ids []string
	for range 3 {
		ids = append(ids, f.run(f.task(say(strings.Repeat("x", 1<<20))))[0].RunID)
	}
	fits := func() host.GCOptions {
		return host.GCOptions{MaxSize: must(f.GC(t.Context(), host.GCOptions{})).KeptBytes - 1}
	}
	equal(t, f.collect(fits(), host.EndedRun), nil)
	equal(t, f.collect(fits(), host.EndedRun), ids[:1])
	equal(t, f.collect(host.GCOptions{MaxSize: 1}, host.EndedRun), ids[1:])

	must(0, f.Close())
	if size := must(os.Stat(filepath.Join(f.options.StateDir, "journal.db"))).Size(); size > 1<<18 {
		t.Errorf("the empty journal takes %d bytes", size)
	}
}

func TestGCRemovesAHostileBuildCacheAndNothingBeyondIt(t *testing.T) {
	f := openWithOwnCache(t)
	f.write("precious/file", "kept")
	precious := filepath.Join(f.workspace, "precious")
	mode := must(os.Stat(precious)).Mode()
	caches := filepath.Join(f.options.CacheDir, "workspaces")
	cache := filepath.Join(caches, strings.Repeat("a", 24))
	shut := filepath.Join(cache, "mod", "shut")
	if runtime.GOOS == "linux" {
		shut = filepath.Join(cache, "not UTF-8: \xff", "shut")
	}
	must(0, os.MkdirAll(shut, 0o700))
	must(0, os.Mkdir(filepath.Join(caches, "not-ours"), 0o700))
	if err := os.Symlink(precious, filepath.Join(shut, "link")); err != nil {
		need.Missing(t, "no symlinks:", err)
	}
	must(0, errors.Join(os.Chmod(shut, 0), os.Chmod(filepath.Dir(shut), 0o500), os.Chmod(cache, 0)))

	equal(t, len(f.collect(everything(), host.BuildCache)), 1)
	equal(t, must(filepath.Glob(filepath.Join(caches, "*"))), []string{filepath.Join(caches, "not-ours")})
	equal(t, f.read("precious/file"), "kept")
	equal(t, must(os.Stat(precious)).Mode(), mode)
}

func TestGCSparesWhatALiveRunUses(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a loop afresh")
	}
	if probe := sandbox.Probe(t.Context()); probe.Tier == sandbox.TierNone {
		need.Missing(t, "no sandbox:", probe.Reason)
	}
	f := openWithOwnCache(t)
	var during host.GCReport
	task := f.task(use("terminal", shell("true")), use("collect", "{}"), say("done"))
	task.Tools = []tool.Tool{custom("collect", func(ctx context.Context) tool.Result {
		during = must(f.GC(ctx, everything()))
		return tool.Success("collected")
	})}
	equal(t, len(f.run(task).of(host.ToolCompleted)), 2)
	equal(t, during.Freed, nil)
	equal(t, len(must(f.GC(t.Context(), everything())).Freed), 3) // the run, its build cache and its program
}

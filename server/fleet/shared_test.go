package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/internal/testing/tinyloop"
	"github.com/rssrun/rssrun/provider/script"
)

func TestOneNodeReviewsAndTakesBackWhatAnotherDrove(t *testing.T) {
	t.Parallel()
	url, cache, shared, ctx := pgtest.Database(t), testcache.Dir(t.TempDir()), t.TempDir(), t.Context()
	open := func() *host.Host {
		f := join(t, url)
		h, err := host.Open(ctx, host.Options{StateDir: t.TempDir(), SharedDir: shared, CacheDir: cache, Store: f.Store(), Artifacts: f.Artifacts()})
		check(t, err)
		t.Cleanup(func() { h.Close() })
		return h
	}
	driver, other := open(), open()
	program, err := driver.Add(ctx, "loop", []byte(tinyloop.Of(`{"op":"provider.call"}`, `{"op":"tool.dispatch"}`)))
	check(t, err)
	for _, draft := range []bool{false, true} {
		workspace := t.TempDir()
		model := script.New(script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: `{"path":"a","content":"new"}`}}})
		run, err := driver.Start(ctx, host.Task{Prompt: "go", Program: program, Provider: model, Settings: host.Settings{Workspace: workspace, Model: "test", Draft: draft}})
		check(t, err)
		_, err = run.Wait()
		check(t, err)

		var patch strings.Builder
		_, err = other.Diff(ctx, run.ID(), &patch)
		check(t, err)
		if draft {
			_, err = other.Apply(ctx, run.ID())
			check(t, err)
		}
		content, _ := os.ReadFile(filepath.Join(workspace, "a"))
		_, err = other.Undo(ctx, run.ID(), 0)
		check(t, err)
		if left, _ := os.ReadDir(workspace); !strings.Contains(patch.String(), "+new") || string(content) != "new" || len(left) > 0 {
			t.Errorf("draft %v: the patch is %q, the file held %q, and the undo left %v", draft, &patch, content, left)
		}
		check(t, other.Remove(ctx, run.ID()))
	}
	if left, _ := filepath.Glob(filepath.Join(shared, "checkpoints", "*", "bundles", "*")); len(left) > 0 {
		t.Errorf("the removed runs left %s", left)
	}
}

package fleet

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/openai"
	"github.com/rssrun/rssrun/tool"
)

func TestADriverThatLosesItsLeaseEndsItsToolAndLeavesTheRunToAnother(t *testing.T) {
	t.Parallel()
	url, cache := pgtest.Database(t), testcache.Dir(t.TempDir())
	open := func() *host.Host {
		f := join(t, url)
		h, err := host.Open(t.Context(), host.Options{StateDir: t.TempDir(), CacheDir: cache, Store: f.Store(), Artifacts: f.Artifacts()})
		check(t, err)
		t.Cleanup(func() { h.Close() })
		return h
	}
	started := make(chan struct{})
	tools := []tool.Tool{tool.Func("deploy", "Deploy", func(ctx context.Context, _ struct{}) (string, error) {
		close(started)
		<-ctx.Done()
		return "deployed", nil
	})}
	server := modeltest.Serve(t, modeltest.Call("deploy", struct{}{}), modeltest.Say("done"))
	model, err := openai.New(provider.Endpoint{BaseURL: server.URL})
	check(t, err)
	run, err := open().Start(t.Context(), host.Task{Prompt: "deploy", Provider: model, Tools: tools,
		Settings: host.Settings{Workspace: t.TempDir(), Model: "test"}})
	check(t, err)
	<-started
	pgtest.Exec(t, url, `UPDATE rssrun.runs SET lease_until = now() - interval '1 minute'`) // lapsed for a renewal under way too
	if _, err := run.Wait(); !errors.Is(err, journal.ErrFenced) {
		t.Fatalf("got %v", err)
	}

	run, err = open().Resume(t.Context(), run.ID(), host.Resumption{Provider: model, Tools: tools})
	check(t, err)
	last, err := run.Wait()
	check(t, err)
	if results := server.Results(); last.Type != host.RunCompleted || len(results) != 1 || !strings.Contains(results[0], "not repeated") {
		t.Errorf("got %s after %q", last.Type, results)
	}
}

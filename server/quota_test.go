package server

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

// limit gives ann a quota, and model m a price of 1 for each 1000 tokens of output.
func (s *testServer) limit(quota Quota) (ann client) {
	quotas := Quotas{Owners: map[string]Quota{"ann": quota}}
	must(0, quotas.Apply(s.api.host, s.api.options.Queue))
	s.api.options.Quotas, s.worker.Quotas = quotas, quotas
	s.api.options.Settings.Prices, s.api.options.Settings.MaxOutputTokens = map[string]provider.Price{"m": {Input: 0.001, Output: 1000}}, 1000
	s.api.options.Models, s.worker.Models = []string{"unpriced"}, []string{"unpriced"}
	return s.as("ann")
}

type modelFunc func(context.Context, func(provider.Delta)) (*provider.Response, error)

func (f modelFunc) Complete(ctx context.Context, _ *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	return f(ctx, stream)
}

// costsOne is the longest answer that limit allows.
func costsOne() (*provider.Response, error) {
	return &provider.Response{Message: provider.NewText(provider.Assistant, "done"), StopReason: provider.StopEnd, Usage: provider.Usage{OutputTokens: 1000}}, nil
}

func TestACostQuotaHoldsSideBySideAndOutlastsItsRuns(t *testing.T) {
	s := newService(t)
	ann := s.limit(Quota{MaxCost: 1.5})
	var calls atomic.Int64
	s.worker.Provider = modelFunc(func(context.Context, func(provider.Delta)) (*provider.Response, error) {
		calls.Add(1)
		time.Sleep(100 * time.Millisecond) // a chance for the others to start, which they must not take
		return costsOne()
	})
	var runs []string
	for range 4 {
		runs = append(runs, ann.submit(object{}, think))
	}
	s.work()
	var suspended int
	for _, run := range runs {
		events := ann.events(run)
		if last := events[len(events)-1]; last.Type == host.RunSuspended && last.Error.Code == CodeQuota {
			suspended++
			ann.want(200, "POST "+run+"/stop", nil)
		}
		ann.want(204, "DELETE "+run, nil)
	}
	if calls.Load() != 2 || suspended != 2 {
		t.Errorf("%d calls were made, and %d runs suspended", calls.Load(), suspended)
	}
	ann = s.restart().limit(Quota{MaxCost: 1.5})
	ann.want(402, "POST /v1/runs", object{"prompt": "go", "program": ann.upload()}).has(t, "spent 2 of your cost quota of 1.5 a month")
	s.as("bob").submit(object{})
}

func TestAModelWithNoPriceCannotBeUsedUnderACostQuota(t *testing.T) {
	s := newService(t, script.Turn{Text: "done"})
	ann := s.limit(Quota{MaxCost: 10})
	ann.want(402, "POST /v1/runs", object{"prompt": "go", "program": ann.upload(), "model": "unpriced"}).has(t, "no known price")
	s.work()
	ann.await(ann.submit(object{}, `{"op":"provider.call","model":"unpriced"}`), CodeQuota)
	s.await(s.submit(object{"model": "unpriced"}, think), "completed")
}

func TestACallThatIsCutOffIsChargedAndOneThatIsRefusedIsNot(t *testing.T) {
	s := newService(t)
	s.limit(Quota{MaxCost: 10})
	for _, c := range []struct {
		text    string
		failure error
		want    int
	}{{"", &provider.Error{Kind: provider.RateLimit, Status: 429}, 0}, {strings.Repeat("x", 4000), context.Canceled, 1}} {
		model := must(s.worker.metered(modelFunc(func(_ context.Context, stream func(provider.Delta)) (*provider.Response, error) {
			stream(provider.Delta{Text: c.text})
			return nil, c.failure
		}), "ann", s.api.options.Settings))
		_, _ = model.Complete(t.Context(), &provider.Request{Model: "m"}, func(provider.Delta) {})
		spent, held, err := service.Of(s.api.host).Ledger().Spent(t.Context(), "ann", time.Unix(0, 0))
		if int(spent) != c.want || (spent == 0) != (c.want == 0) || held != 0 || err != nil {
			t.Errorf("after %v: spent %v, held %v, %v", c.failure, spent, held, err)
		}
	}
}

func TestRunsOverAnOwnersLimitStayQueued(t *testing.T) {
	s := newService(t)
	ann, release := s.limit(Quota{MaxRuns: 1}), make(chan struct{})
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	s.worker.Provider = modelFunc(func(context.Context, func(provider.Delta)) (*provider.Response, error) {
		<-release
		return costsOne()
	})
	first, second := ann.submit(object{}, think), ann.submit(object{}, think)
	s.work()
	ann.await(first, "running")
	s.await(s.submit(object{}), "completed")
	ann.await(second, "queued")
	free()
	ann.await(second, "completed")
}

func TestADiskQuotaCountsWorkspacesAndWhatIsStored(t *testing.T) {
	s := newService(t)
	ann, half := s.limit(Quota{MaxDisk: 100_000}), map[string]string{"a": strings.Repeat("x", 60_000)}
	s.want(201, "PUT /v1/workspaces/shop", tarOf(half)) // another owner's
	ann.want(201, "PUT /v1/workspaces/shop", tarOf(half))
	ann.want(200, "PUT /v1/workspaces/shop", tarOf(half))
	ann.want(413, "PUT /v1/workspaces/more", tarOf(half)).has(t, "disk quota")

	run := ann.submit(object{"input": half})
	ann.want(402, "PUT /v1/workspaces/more", nil).has(t, "disk quota of 98 KiB")
	ann.want(402, "POST /v1/runs", object{"prompt": "go", "program": ann.upload()})
	s.work()
	ann.await(run, CodeQuota)
	ann.want(204, "DELETE /v1/workspaces/shop", nil)
	ann.want(202, "POST "+run+"/resume", nil)
	ann.await(run, "completed")
	ann.want(204, "DELETE "+run, nil)
	ann.want(201, "PUT /v1/workspaces/more", tarOf(half))
}

func TestARunThatFillsTheDiskIsSuspended(t *testing.T) {
	s := newService(t)
	ann := s.limit(Quota{MaxDisk: 100_000})
	ann.want(201, "PUT /v1/workspaces/shop", nil)
	s.worker.Provider = modelFunc(func(ctx context.Context, _ func(provider.Delta)) (*provider.Response, error) {
		must(0, os.WriteFile(filepath.Join(s.root, ownersFolder, "ann", "shop", "big"), make([]byte, 100_000), 0o600))
		<-ctx.Done()
		return nil, context.Cause(ctx)
	})
	s.work()
	ann.await(ann.submit(object{"workspace": "shop"}, think), CodeQuota)
}

func TestPeriodsFollowTheCalendarInUTC(t *testing.T) {
	sunday := must(time.Parse(time.RFC3339, "2029-01-01T01:00:00+02:00"))
	for period, want := range map[Period]string{Day: "2028-12-31 2029-01-01", Week: "2028-12-25 2029-01-01", Month: "2028-12-01 2029-01-01"} {
		if start, end := period.around(sunday); start.Format(time.DateOnly)+" "+end.Format(time.DateOnly) != want {
			t.Errorf("the %s is from %s to %s", period, start, end)
		}
	}
}

func TestAQuotaThatCannotBeKeptIsRefused(t *testing.T) {
	s := newService(t)
	s.plainStore = true
	options := s.restart().api.options
	options.Queue = struct{ Queue }{options.Queue}
	for want, quota := range map[string]Quota{"Ledger": {MaxCost: 1}, "RunLimiter": {MaxRuns: 1}, "negative": {MaxDisk: -1}, `"year"`: {Period: "year"}} {
		options.Quotas.Owners = map[string]Quota{"ann": quota}
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", quota, err)
		}
	}
}

//go:build linux

package bench

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A pacedModel serves one run: so many calls, each after a delay, and then an answer.
type pacedModel struct {
	work
	turns    int
	delay    time.Duration
	answered time.Time
	gaps     []time.Duration // from an answer to the next request
}

func (m *pacedModel) Complete(_ context.Context, request *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	if request.Turn > 0 {
		m.gaps = append(m.gaps, time.Since(m.answered))
	}
	time.Sleep(m.delay)
	message := provider.NewText(provider.Assistant, "finished")
	if request.Turn < m.turns {
		message.Parts[0] = provider.Part{Kind: provider.ToolCall, Name: m.tool, Arguments: fmt.Sprintf(m.arguments, request.Turn+1)}
	}
	m.answered = time.Now()
	return &provider.Response{Message: message}, nil
}

func openHost(b *testing.B) *host.Host {
	h := must(host.Open(b.Context(), host.Options{StateDir: b.TempDir()}))
	b.Cleanup(func() { h.Close() })
	complete(b, h, b.TempDir(), &pacedModel{})
	return h
}

func complete(b *testing.B, h *host.Host, dir string, model *pacedModel, tools ...tool.Tool) {
	limits := host.Limits{MaxTurns: host.Unlimited, MaxToolCalls: host.Unlimited}
	run := must(h.Start(b.Context(), host.Task{Prompt: "go", Provider: model, Tools: tools, Settings: host.Settings{Workspace: dir, Limits: limits}}))
	if last := must(run.Wait()); last.Error != nil || last.ToolCalls != model.turns {
		b.Errorf("%d calls, and then %v", last.ToolCalls, last.Error)
	}
}

// BenchmarkThousandRuns starts runs of the built-in loop over five seconds, so
// that all are going at once, against a model that takes a second to answer.
func BenchmarkThousandRuns(b *testing.B) {
	const runs, turns, ramp = 1000, 15, 5 * time.Second
	h, dir := openHost(b), workspace(b, turns)
	for b.Loop() {
		debug.FreeOSMemory()
		before, peak, began := residentMiB(), 0.0, time.Now()
		models, done := make([]pacedModel, runs), make(chan struct{})
		var running sync.WaitGroup
		for i := range models {
			models[i] = pacedModel{work: reads, turns: turns, delay: time.Second}
			running.Go(func() {
				time.Sleep(ramp * time.Duration(i) / runs)
				complete(b, h, dir, &models[i])
			})
		}
		go func() { running.Wait(); close(done) }()
		for going := true; going; peak = max(peak, residentMiB()) {
			select {
			case <-done:
				going = false
			case <-time.After(100 * time.Millisecond):
			}
		}
		b.ReportMetric(runs*(turns+1)/time.Since(began).Seconds(), "turns/s")

		var gaps []time.Duration
		for _, model := range models {
			gaps = append(gaps, model.gaps...)
		}
		slices.Sort(gaps)
		b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(gaps[len(gaps)*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric((peak-before)/runs, "MiB/run")
		runtime.GC() // a sync.Pool lasts for two collections
		debug.FreeOSMemory()
		b.ReportMetric(residentMiB()-before, "MiB-kept")
	}
}

// BenchmarkTenTimes reports what ten times the work costs. Up to 10 is linear.
func BenchmarkTenTimes(b *testing.B) {
	dir := workspace(b, 2000)
	long := tool.Func("long", "", func(_ context.Context, in struct{ N int }) (string, error) {
		return strings.Repeat(fmt.Sprintf("line %10d\n", in.N), 4000), nil
	})
	for _, kind := range []struct {
		name  string
		usual int
		do    func(b *testing.B, h *host.Host, count int)
	}{
		{"turns", 200, func(b *testing.B, h *host.Host, count int) {
			complete(b, h, dir, &pacedModel{work: reads, turns: count})
		}},
		{"artifacts", 50, func(b *testing.B, h *host.Host, count int) {
			complete(b, h, dir, &pacedModel{work: work{"long", `{"N":%d}`}, turns: count}, long)
		}},
		{"stored runs", 100, func(b *testing.B, h *host.Host, count int) {
			for range count {
				complete(b, h, dir, &pacedModel{})
				must(h.Find(b.Context(), "last"))
				must(h.Runs(b.Context(), 20))
			}
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			cost := func(count int) (seconds, bytes float64) {
				h := openHost(b)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				began := time.Now()
				kind.do(b, h, count)
				seconds = time.Since(began).Seconds()
				runtime.ReadMemStats(&after)
				return seconds, float64(after.TotalAlloc - before.TotalAlloc)
			}
			for b.Loop() {
				usualTime, usualBytes := cost(kind.usual)
				tenfoldTime, tenfoldBytes := cost(10 * kind.usual)
				b.ReportMetric(tenfoldTime/usualTime, "x-time")
				b.ReportMetric(tenfoldBytes/usualBytes, "x-allocated")
			}
		})
	}
}

//go:build linux

package bench

import (
	"bytes"
	"context"
	"os"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// A slowModel calls tools at once, and then holds back its answer until release is closed.
type slowModel struct {
	pacedModel
	waiting func()
	release <-chan struct{}
}

func (m *slowModel) Complete(ctx context.Context, request *provider.Request, onDelta func(provider.Delta)) (*provider.Response, error) {
	if request.Turn == m.turns {
		m.waiting()
		<-m.release
	}
	return m.pacedModel.Complete(ctx, request, onDelta)
}

// BenchmarkFiveThousandRuns has each run of the built-in loop read five files, and
// then wait for its model until all of them do. Memory is the most that was resident.
func BenchmarkFiveThousandRuns(b *testing.B) {
	const runs, turns, busy = 5000, 5, 32
	h, dir := openHost(b), workspace(b, turns)
	for b.Loop() {
		debug.FreeOSMemory()
		before, peak := residentMiB(), 0.0
		working, release := make(chan struct{}, busy), make(chan struct{})
		var running, starting sync.WaitGroup
		for range runs {
			working <- struct{}{}
			peak = max(peak, residentMiB())
			starting.Add(1)
			waiting := sync.OnceFunc(func() { <-working; starting.Done() })
			running.Go(func() {
				defer waiting()
				model := &slowModel{pacedModel{work: reads, turns: turns}, waiting, release}
				run := must(h.Start(b.Context(), host.Task{Prompt: "go", Provider: model, Settings: host.Settings{Workspace: dir}}))
				if last := must(run.Wait()); last.Error != nil || last.ToolCalls != turns {
					b.Errorf("%d calls, and then %v", last.ToolCalls, last.Error)
				}
			})
		}
		starting.Wait()
		time.Sleep(time.Second)
		b.ReportMetric((max(peak, residentMiB())-before)/runs, "MiB/run")
		b.ReportMetric(float64(len(must(os.ReadDir("/proc/self/fd"))))/runs, "descriptors/run")
		b.ReportMetric(float64(bytes.Count(must(os.ReadFile("/proc/self/maps")), []byte("\n")))/runs, "mappings/run")
		close(release)
		running.Wait()
	}
}

// Package telemetry turns a host's events into OpenTelemetry traces and
// Prometheus metrics. It sees each event once, when it is new, so a replayed step
// shows in neither. It sets no global tracer provider and no global registry.
package telemetry

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// TracerOptions configure a [Tracer].
type TracerOptions struct {
	// Content adds prompts, answers, arguments, results and error messages to spans, up
	// to 16 KiB each. By default spans have only names, counts and codes.
	Content bool
}

// A Tracer records runs as spans in the GenAI conventions. A run's parent is the
// span in the context that started or resumed it. A nil Tracer records nothing.
type Tracer struct {
	tracer   trace.Tracer
	options  TracerOptions
	shutdown func(context.Context) error // of a provider that is the Tracer's own

	mu   sync.Mutex
	open inFlight[*runSpans]
}

// NewTracer returns a Tracer that records to provider, which stays the caller's to shut down.
func NewTracer(provider trace.TracerProvider, options TracerOptions) *Tracer {
	return &Tracer{tracer: provider.Tracer("github.com/rssrun/rssrun/telemetry"), options: options}
}

// Open is [host.Open] for a host whose runs are traced. options.Observe is still called.
func (t *Tracer) Open(ctx context.Context, options host.Options) (h *host.Host, err error) {
	if next := options.Observe; t != nil {
		options.Observe = func(ctx context.Context, event host.Event) {
			t.observe(ctx, h, event)
			if next != nil {
				next(ctx, event)
			}
		}
	}
	h, err = host.Open(ctx, options)
	return h, err
}

// Close ends the spans that are still open. A Tracer from [FromEnvironment] then
// sends what it holds, until ctx ends. Close the host first.
func (t *Tracer) Close(ctx context.Context) error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	for id, run := range t.open.runs {
		run.state.abandon(run.lastEvent)
		delete(t.open.runs, id)
	}
	t.mu.Unlock()
	if t.shutdown == nil {
		return nil
	}
	return t.shutdown(ctx)
}

func (t *Tracer) observe(ctx context.Context, h *host.Host, event host.Event) {
	if t.advance(event) || event.Type == host.RunQueued || event.Type == host.RunMoved || event.Type == host.ApprovalDecided {
		return // any node may write those, without driving the run
	}
	run := identify(ctx, h, event)
	if run.queued {
		return
	}
	t.mu.Lock()
	if parent := t.open.runs[run.parent]; parent != nil {
		ctx = parent.state.ctx
	}
	for _, lost := range t.open.add(event, startRun(ctx, t.tracer, t.options, run, event.Time)) {
		lost.state.abandon(lost.lastEvent)
	}
	t.mu.Unlock()
	if event.Type != host.RunResumed {
		t.advance(event)
	}
}

// advance gives the event to its run's spans, and reports whether there are any.
func (t *Tracer) advance(event host.Event) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if stale := t.open.runs[event.RunID]; stale != nil && event.Type == host.RunResumed {
		stale.state.abandon(stale.lastEvent)
		delete(t.open.runs, event.RunID)
	}
	spans, found := t.open.get(event)
	if found {
		spans.record(event)
	}
	if stops(event) {
		delete(t.open.runs, event.RunID)
	}
	return found
}

// An identity is what a run's span says of it from the start.
type identity struct {
	id, parent      string
	name, prompt    string
	provider, model string
	queued          bool // it was only submitted here
}

// identify reads the journal, since another process may have seen the run start.
// If that fails, the span only says less.
func identify(ctx context.Context, h *host.Host, event host.Event) identity {
	info, _ := h.Info(ctx, event.RunID)
	first := event
	if event.Type != host.RunStarted {
		for first = range h.Events(ctx, event.RunID, 0) {
			break
		}
	}
	run := identity{
		id: event.RunID, parent: info.Parent, name: first.Name, prompt: first.Prompt,
		queued: event.Type == host.RunStarted && info.Status == journal.Queued,
	}
	for _, settings := range []*host.Settings{first.Settings, event.Settings} {
		if settings != nil {
			run.provider, run.model = settings.Labels["provider"], settings.Model
		}
	}
	return run
}

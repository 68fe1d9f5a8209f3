package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/telemetry"
)

// flushTimeout is how long a collector can hold up the exit.
const flushTimeout = 2 * time.Second

type tracerKey struct{}

// startTracing returns a context for openHost, under the span in TRACEPARENT if
// there is one. No fault of tracing stops a command.
func startTracing(ctx context.Context) (_ context.Context, flush func()) {
	var once sync.Once
	warn := func(err error) {
		once.Do(func() { display.NewScreen(os.Stderr).Warn("traces are not being sent: " + err.Error()) })
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	tracer, err := telemetry.FromEnvironment(ctx)
	if err != nil {
		warn(err)
	}
	caller := propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}
	return context.WithValue(propagation.TraceContext{}.Extract(ctx, caller), tracerKey{}, tracer), func() {
		ctx, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		if err := tracer.Close(ctx); errors.Is(err, context.DeadlineExceeded) {
			warn(fmt.Errorf("the collector did not take them within %s", flushTimeout))
		} else if err != nil {
			warn(err)
		}
	}
}

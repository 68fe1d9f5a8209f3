package telemetry_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/telemetry"
)

// One host is both traced and counted. Here must stands for handling an error.
func Example() {
	ctx := context.Background()
	state, workspace := must(os.MkdirTemp("", "state")), must(os.MkdirTemp("", "workspace"))
	defer os.RemoveAll(state)
	defer os.RemoveAll(workspace)

	spans := tracetest.NewSpanRecorder() // a real program exports them, as FromEnvironment does
	tracer := telemetry.NewTracer(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)), telemetry.TracerOptions{})
	defer tracer.Close(ctx)
	metrics := telemetry.NewMetrics()
	h := must(tracer.Open(ctx, host.Options{StateDir: state, CacheDir: filepath.Join(state, "cache"), Observe: metrics.Observe}))
	defer h.Close()

	run := must(h.Start(ctx, host.Task{
		Prompt: "Say hello.", Provider: script.New(script.Turn{Text: "Hello."}),
		Settings: host.Settings{Model: "scripted", Workspace: workspace},
	}))
	must(run.Wait())

	fmt.Println(spans.Ended()[0].Name())
	page := httptest.NewRecorder()
	metrics.ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "rssrun_turns_total") {
			fmt.Print(line)
		}
	}
	// Output:
	// chat scripted
	// rssrun_turns_total{model="scripted"} 1
}

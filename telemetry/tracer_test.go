package telemetry_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/telemetry"
)

func record() (*tracetest.SpanRecorder, trace.TracerProvider) {
	recorder := tracetest.NewSpanRecorder()
	return recorder, sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
}

func traceErrand(t *testing.T, options telemetry.TracerOptions) (tracetest.SpanStubs, host.Event) {
	recorder, provider := record()
	ctx, caller := provider.Tracer("test").Start(t.Context(), "caller")
	_, last := runErrand(ctx, t, func(state string) *host.Host { return open(t, telemetry.NewTracer(provider, options), state, nil) })
	caller.End()
	if started, ended := len(recorder.Started()), len(recorder.Ended()); started != ended {
		t.Errorf("%d spans started, and %d ended", started, ended)
	}
	return tracetest.SpanStubsFromReadOnlySpans(recorder.Ended()), last
}

func valueOf(span tracetest.SpanStub, key attribute.Key) attribute.Value {
	set := attribute.NewSet(span.Attributes...)
	value, _ := set.Value(key)
	return value
}

func TestEachStepIsOneSpanUnderItsRunAcrossAResume(t *testing.T) {
	spans, last := traceErrand(t, telemetry.TracerOptions{})
	names := map[trace.SpanID]string{}
	for _, span := range spans {
		names[span.SpanContext.SpanID()] = span.Name
	}
	got, tokens := map[string]int{}, map[string]int64{}
	for _, span := range spans {
		line := names[span.Parent.SpanID()] + " > " + span.Name
		if span.Status.Code == codes.Error {
			line += " ! " + valueOf(span, "error.type").AsString()
		}
		got[line]++
		operation := valueOf(span, "gen_ai.operation.name").AsString()
		tokens[operation] += valueOf(span, "gen_ai.usage.input_tokens").AsInt64()
		if provider := valueOf(span, "gen_ai.provider.name").AsString(); operation == "chat" && provider != "openai" {
			t.Errorf("the provider is %q", provider)
		}
	}
	const top, child = "invoke_agent builtin:coding", "invoke_agent builtin:task"
	want := map[string]int{
		" > caller": 1, "caller > " + top: 2, top + " > " + child: 2,
		top + " > chat m": 4, child + " > chat m": 2,
		top + " > execute_tool unknown ! unknown_tool": 1,
		top + " > execute_tool read_file ! not_found":  1,
		top + " > execute_tool agent":                  1,
		child + " > execute_tool write_file":           1,
		child + " > execute_tool submit":               1,
	}
	if !maps.Equal(got, want) {
		t.Errorf("spans:\n%#v\nwant:\n%#v", got, want)
	}
	if total := int64(last.Usage.InputTokens); tokens["chat"] != total || tokens["invoke_agent"] != total {
		t.Errorf("input tokens by operation are %v, and the run's are %d", tokens, total)
	}
}

func textOf(spans tracetest.SpanStubs) string {
	var text strings.Builder
	for _, span := range spans {
		fmt.Fprintln(&text, span.Name, span.Status.Description)
		attributes := span.Attributes
		for _, event := range span.Events {
			attributes = append(attributes, event.Attributes...)
		}
		for _, pair := range attributes {
			fmt.Fprintln(&text, pair.Key, pair.Value.AsInterface())
		}
	}
	return text.String()
}

func TestSpansHoldContentOnlyWhenAsked(t *testing.T) {
	spans, _ := traceErrand(t, telemetry.TracerOptions{})
	if text := textOf(spans); strings.Contains(text, "PRIVATE") {
		t.Errorf("content in:\n%s", text)
	}
	spans, _ = traceErrand(t, telemetry.TracerOptions{Content: true})
	for _, want := range []string{"PRIVATE prompt", "PRIVATE answer", `"path":"PRIVATE"`, `"content":"PRIVATE"`} {
		if !strings.Contains(textOf(spans), want) {
			t.Errorf("no span holds %s", want)
		}
	}
}

func TestAQueuedRunIsTracedWhereItIsDriven(t *testing.T) {
	state, model := t.TempDir(), script.New(script.Turn{Text: "Done."})
	atServer, provider := record()
	server := open(t, telemetry.NewTracer(provider, telemetry.TracerOptions{}), state, nil)
	atWorker, provider := record()
	worker := open(t, telemetry.NewTracer(provider, telemetry.TracerOptions{}), state, nil)

	id := must(service.Of(server).Submit(t.Context(), host.Task{Prompt: "go", Provider: model, Settings: host.Settings{Workspace: t.TempDir()}}))
	finish(worker.Resume(t.Context(), id, host.Resumption{Provider: model}))
	if spans := atServer.Started(); len(spans) != 0 {
		t.Errorf("the server started %s", spans[0].Name())
	}
	if spans := atWorker.Ended(); len(spans) != 2 || spans[1].Name() != "invoke_agent builtin:coding" {
		t.Errorf("the worker's spans are %v", tracetest.SpanStubsFromReadOnlySpans(spans))
	}
}

func TestAttributesHaveTheConventionsNames(t *testing.T) {
	recorder, provider := record()
	h := open(t, telemetry.NewTracer(provider, telemetry.TracerOptions{}), t.TempDir(), nil)
	for label, want := range map[string]string{"azure": "azure.ai.openai", "gemini": "gcp.gemini", "xai": "x_ai", "mine": "mine"} {
		recorder.Reset()
		finish(h.Start(t.Context(), host.Task{
			Prompt: "hi", Provider: script.New(script.Turn{Text: "ok"}),
			Settings: host.Settings{Workspace: t.TempDir(), Model: "m", Labels: map[string]string{"provider": label}},
		}))
		chat := tracetest.SpanStubFromReadOnlySpan(recorder.Ended()[0])
		if got := valueOf(chat, "gen_ai.provider.name").AsString(); got != want {
			t.Errorf("%s is called %q, want %q", label, got, want)
		}
		if valueOf(chat, "gen_ai.usage.cache_write.input_tokens").Type() != attribute.INT64 {
			t.Errorf("no count of cache writes in %v", chat.Attributes)
		}
	}
}

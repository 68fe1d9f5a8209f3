package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// FromEnvironment returns a Tracer that exports by OTLP, as the standard OTEL_
// variables say. Unless they name an endpoint or ask for otlp, it returns nil,
// which records nothing. Failed exports go to OpenTelemetry's error handler.
// It fails on an exporter, protocol or endpoint that it cannot use, and names the variable.
func FromEnvironment(ctx context.Context) (*Tracer, error) {
	variable, endpoint := otlpSetting("ENDPOINT")
	switch exporter := setting("OTEL_TRACES_EXPORTER"); {
	case setting("OTEL_SDK_DISABLED") == "true" || exporter == "none" || exporter == "" && endpoint == "":
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none", exporter)
	}
	// The exporters would send to their default address instead. The value may hold a password.
	if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://", variable)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "rssrun")), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	tracer := NewTracer(provider, TracerOptions{Content: setting("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") == "true"})
	tracer.shutdown = provider.Shutdown
	return tracer, nil
}

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	variable, protocol := otlpSetting("PROTOCOL")
	switch cmp.Or(strings.ToLower(protocol), "http/protobuf") {
	case "http/protobuf", "http/json":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("%s is %q; set it to http/protobuf, http/json or grpc", variable, protocol)
	}
}

func setting(variable string) string {
	return strings.ToLower(strings.TrimSpace(os.Getenv(variable)))
}

// otlpSetting prefers the variable for traces to the one for every signal.
func otlpSetting(suffix string) (variable, value string) {
	for _, variable = range []string{"OTEL_EXPORTER_OTLP_TRACES_" + suffix, "OTEL_EXPORTER_OTLP_" + suffix} {
		if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
			break
		}
	}
	return variable, value
}

package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const (
	maxNameBytes    = 128
	maxContentBytes = 16 << 10
)

// runSpans are the open spans of one run, from its start or resume until it next stops.
type runSpans struct {
	tracer  trace.Tracer
	content bool
	run     identity
	ctx     context.Context // holds agent
	agent   trace.Span
	chats   map[string]trace.Span // by thread
	tools   map[string]*toolSpan
	usage   provider.Usage // of these spans alone, so that sums count nothing twice
}

// A toolSpan starts with its call's effect, so waiting for an approval is not part of it.
type toolSpan struct {
	span      trace.Span
	arguments string
}

func startRun(ctx context.Context, tracer trace.Tracer, options TracerOptions, run identity, at time.Time) *runSpans {
	run.provider = providerName(run.provider)
	s := &runSpans{tracer: tracer, content: options.Content, run: run, ctx: ctx, chats: map[string]trace.Span{}, tools: map[string]*toolSpan{}}
	s.agent = s.start("invoke_agent", run.name, trace.SpanKindInternal, at,
		name("gen_ai.agent.name", run.name), name("gen_ai.provider.name", run.provider), name("gen_ai.request.model", run.model))
	s.ctx = trace.ContextWithSpan(ctx, s.agent)
	s.setMessage(s.agent, "gen_ai.input.messages", provider.NewText(provider.User, run.prompt), "")
	return s
}

func (s *runSpans) start(operation, subject string, kind trace.SpanKind, at time.Time, attributes ...attribute.KeyValue) trace.Span {
	attributes = append(attributes, attribute.String("gen_ai.operation.name", operation), attribute.String("gen_ai.conversation.id", s.run.id))
	_, span := s.tracer.Start(s.ctx, strings.TrimSpace(operation+" "+clip(subject, maxNameBytes)),
		trace.WithSpanKind(kind), trace.WithTimestamp(at), trace.WithAttributes(attributes...))
	return span
}

func (s *runSpans) record(event host.Event) {
	switch event.Type {
	case host.ModelRequested:
		s.chats[event.Thread] = s.start("chat", event.Model, trace.SpanKindClient, event.Time,
			name("gen_ai.provider.name", s.run.provider), name("gen_ai.request.model", event.Model), name("rssrun.thread", event.Thread))
	case host.ModelRetrying:
		if chat := s.chats[event.Thread]; chat != nil {
			note(chat, event, attribute.Int("rssrun.attempt", event.Attempt), name("error.type", event.Error.Code))
		}
	case host.ModelCompleted, host.ModelFailed:
		s.endChat(event)
	case host.ToolRequested:
		s.tools[event.CallID] = &toolSpan{arguments: event.Arguments}
	case host.ToolStarted:
		s.toolSpan(event)
	case host.ToolOutput:
		s.setText(s.toolSpan(event), "gen_ai.tool.call.result", event.Result.Content)
	case host.ToolCompleted, host.ToolFailed:
		s.end(s.toolSpan(event), event.Time, event.Error)
		delete(s.tools, event.CallID)
	case host.ApprovalRequested:
		asked := []attribute.KeyValue{name("gen_ai.tool.name", event.Name)}
		if s.content { // the call's span may belong to a later resume, which never sees them
			asked = append(asked, attribute.String("gen_ai.tool.call.arguments", clip(event.Arguments, maxContentBytes)))
		}
		note(s.agent, event, asked...)
	case host.ApprovalDecided:
		note(s.agent, event, name("gen_ai.tool.name", event.Name), name("rssrun.decision", string(event.Decision)))
	case host.RunCompleted, host.RunFailed, host.RunCancelled, host.RunSuspended:
		s.setMessage(s.agent, "gen_ai.output.messages", provider.NewText(provider.Assistant, event.Text), provider.StopEnd)
		s.endRun(strings.TrimPrefix(string(event.Type), "run."), event.Time, event.Error)
	}
}

func (s *runSpans) endChat(event host.Event) {
	span := s.chats[event.Thread]
	if span == nil { // refused before it was sent, or sent by a process that died
		note(s.agent, event, name("error.type", cmp.Or(event.Error, &host.Error{}).Code))
		return
	}
	if event.Usage != nil {
		s.usage.Add(*event.Usage)
		setUsage(span, *event.Usage)
	}
	if event.Type == host.ModelCompleted {
		span.SetAttributes(name("gen_ai.response.model", event.Model),
			attribute.StringSlice("gen_ai.response.finish_reasons", []string{finishReason(event.StopReason)}))
		s.setMessage(span, "gen_ai.output.messages", event.Message, event.StopReason)
	}
	s.end(span, event.Time, event.Error)
	delete(s.chats, event.Thread)
}

// toolSpan returns the span of the event's call, and starts it if need be.
func (s *runSpans) toolSpan(event host.Event) trace.Span {
	call := cmp.Or(s.tools[event.CallID], &toolSpan{})
	if s.tools[event.CallID] = call; call.span == nil {
		called := event.Name
		if !s.content && event.Error != nil && event.Error.Code == tool.UnknownTool {
			called = unknownLabel // it is then only text that the model wrote
		}
		call.span = s.start("execute_tool", called, trace.SpanKindInternal, event.Time,
			name("gen_ai.tool.name", called), name("gen_ai.tool.call.id", event.CallID), attribute.String("gen_ai.tool.type", "function"))
		s.setText(call.span, "gen_ai.tool.call.arguments", call.arguments)
	}
	return call.span
}

// abandon ends the spans of a run that stopped here without a last event.
func (s *runSpans) abandon(at time.Time) {
	s.endRun("abandoned", at, &host.Error{Code: tool.Interrupted, Message: "this process lost hold of the run"})
}

func (s *runSpans) endRun(status string, at time.Time, cause *host.Error) {
	cutOff := &host.Error{Code: tool.Interrupted, Message: "the run stopped first"}
	for _, chat := range s.chats {
		s.end(chat, at, cutOff)
	}
	for _, call := range s.tools {
		if call.span != nil {
			s.end(call.span, at, cutOff)
		}
	}
	setUsage(s.agent, s.usage)
	s.agent.SetAttributes(attribute.String("rssrun.run.status", status))
	if cause != nil && status == "suspended" && planned(cause.Code) {
		s.agent.SetAttributes(attribute.String("rssrun.run.suspended_for", cause.Code))
		cause = nil
	}
	s.end(s.agent, at, cause)
}

// planned reports whether a suspension with this code is no fault.
func planned(code string) bool {
	return (&host.Error{Code: code}).IsWait() || code == host.CodeShutdown
}

func (s *runSpans) end(span trace.Span, at time.Time, cause *host.Error) {
	if cause != nil {
		description := clip(cause.Code, maxNameBytes)
		if s.content { // a message can quote arguments
			description = clip(cause.Message, maxContentBytes)
		}
		span.SetAttributes(name("error.type", cause.Code))
		span.SetStatus(codes.Error, description)
	}
	span.End(trace.WithTimestamp(at))
}

func (s *runSpans) setText(span trace.Span, key, text string) {
	if s.content && text != "" {
		span.SetAttributes(attribute.String(key, clip(text, maxContentBytes)))
	}
}

// setMessage records a message's text. Its calls have spans of their own.
func (s *runSpans) setMessage(span trace.Span, key string, message *provider.Message, stop provider.StopReason) {
	if !s.content || message.Text() == "" {
		return
	}
	part := map[string]string{"type": "text", "content": clip(message.Text(), maxContentBytes)}
	shown := map[string]any{"role": message.Role, "parts": []any{part}}
	if stop != "" {
		shown["finish_reason"] = finishReason(stop)
	}
	encoded, _ := json.Marshal([]any{shown}) // only strings
	span.SetAttributes(attribute.String(key, string(encoded)))
}

// providerName gives the conventions' name for a provider, where they have one of their own.
func providerName(label string) string {
	vendor := strings.TrimSuffix(strings.TrimSuffix(label, "-responses"), "-chat")
	conventional := map[string]string{
		"azure": "azure.ai.openai", "bedrock": "aws.bedrock", "gemini": "gcp.gemini", "vertex": "gcp.vertex_ai",
		"mistral": "mistral_ai", "moonshot": "moonshot_ai", "xai": "x_ai",
	}
	return cmp.Or(conventional[vendor], vendor, unknownLabel)
}

func finishReason(stop provider.StopReason) string {
	conventional := map[provider.StopReason]string{provider.StopEnd: "stop", provider.StopToolCalls: "tool_call", provider.StopRefusal: "content_filter"}
	return cmp.Or(conventional[stop], string(stop))
}

func setUsage(span trace.Span, usage provider.Usage) {
	span.SetAttributes(
		attribute.Int("gen_ai.usage.input_tokens", usage.InputTokens),
		attribute.Int("gen_ai.usage.output_tokens", usage.OutputTokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", usage.CachedTokens),
		attribute.Int("gen_ai.usage.cache_write.input_tokens", usage.CacheWriteTokens),
		attribute.Int("gen_ai.usage.reasoning.output_tokens", usage.ReasoningTokens),
	)
	if usage.Cost > 0 {
		span.SetAttributes(attribute.Float64("rssrun.usage.cost", usage.Cost))
	}
	if usage.Estimated {
		span.SetAttributes(attribute.Bool("rssrun.usage.estimated", true))
	}
}

func note(span trace.Span, event host.Event, attributes ...attribute.KeyValue) {
	span.AddEvent(string(event.Type), trace.WithTimestamp(event.Time), trace.WithAttributes(attributes...))
}

// name makes an attribute of a value that a loop or a model may have chosen.
func name(key, value string) attribute.KeyValue {
	return attribute.String(key, clip(value, maxNameBytes))
}

// clip returns valid UTF-8, without which a collector refuses the whole batch.
func clip(text string, most int) string {
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}

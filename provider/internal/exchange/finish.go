package exchange

import (
	"strings"

	"github.com/rssrun/rssrun/provider"
)

// StopReason reads a finish reason in any vendor's words, since a gateway
// passes on those of the model behind it. It returns "" if finish gives no
// reason. One that it does not know is a failure, as the answer may not be whole.
// Only the calls themselves are trusted to show that there are calls.
func (c *Client) StopReason(finish string) (provider.StopReason, error) {
	switch stop, failure := readFinish(finish); failure {
	case "":
		return stop, nil
	case provider.InvalidAnswer:
		return "", c.Errorf(failure, "the model's tool call could not be used; the finish reason was %q", finish)
	case provider.Overloaded:
		return "", c.Errorf(failure, "the server gave up on its answer, with the finish reason %q", finish)
	default:
		return "", c.Errorf(failure, "%s ended its answer with the unknown finish reason %q, so the answer may not be whole", c.Address(), finish)
	}
}

// EndedBadly reports whether finish is known to mean that an answer did not end well.
func EndedBadly(finish string) bool {
	stop, failure := readFinish(finish)
	return stop == provider.StopLength || stop == provider.StopRefusal || failure == provider.InvalidAnswer || failure == provider.Overloaded
}

// readFinish returns a reason to stop, or a kind of failure, or neither.
func readFinish(finish string) (provider.StopReason, provider.ErrorKind) {
	reason, _, _ := strings.Cut(strings.ToLower(finish), ":") // Gemini adds its own after a colon
	switch strings.ReplaceAll(strings.TrimSpace(reason), "-", "_") {
	case "", "null", "none":
		return "", ""
	case "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed", "finished", "normal",
		"tool_calls", "tool_call", "tool_use", "function_call":
		return provider.StopEnd, ""
	case "length", "max_tokens", "max_output_tokens", "max_completion_tokens", "token_limit",
		"model_length", "model_context_window_exceeded", "pause_turn", "compaction", "continuation":
		return provider.StopLength, ""
	case "content_filter", "content_filtered", "refusal", "safety", "recitation", "prohibited_content", "blocklist", "spii",
		"language", "image_safety", "sensitive", "guardrail_intervened", "error_toxic":
		return provider.StopRefusal, ""
	case "malformed_function_call", "function_call_filter", "unexpected_tool_call", "too_many_tool_calls", "malformed_tool_use":
		return "", provider.InvalidAnswer
	case "error", "abort", "cancelled", "timeout", "network_error", "insufficient_system_resource":
		return "", provider.Overloaded
	}
	return "", provider.Protocol
}

package openaiapi

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// counts is usage under the names of both protocols, which gateways mix.
type counts struct {
	Prompt            int           `json:"prompt_tokens"`
	Input             int           `json:"input_tokens"`
	Completion        int           `json:"completion_tokens"`
	Output            int           `json:"output_tokens"`
	Total             int           `json:"total_tokens"`
	PromptDetails     cacheCounts   `json:"prompt_tokens_details"`
	MistralDetails    cacheCounts   `json:"prompt_token_details"`
	InputDetails      cacheCounts   `json:"input_tokens_details"`
	CompletionDetails outputDetails `json:"completion_tokens_details"`
	OutputDetails     outputDetails `json:"output_tokens_details"`
	cacheCounts
}

// cacheCounts come among the input's details, or beside them.
type cacheCounts struct {
	Cached          int `json:"cached_tokens"`
	DeepSeekCached  int `json:"prompt_cache_hit_tokens"`
	MistralCached   int `json:"num_cached_tokens"`
	AnthropicCached int `json:"cache_read_input_tokens"`

	Written          int `json:"cache_write_tokens"`
	LiteLLMWritten   int `json:"cache_creation_tokens"`
	AnthropicWritten int `json:"cache_creation_input_tokens"`
}

type outputDetails struct {
	Reasoning int `json:"reasoning_tokens"`
}

// ParseUsage reads what it can: a count of the wrong type costs only itself.
func ParseUsage(data json.RawMessage) provider.Usage {
	var c counts
	_ = json.Unmarshal(data, &c)
	usage := provider.Usage{
		InputTokens:     max(c.Prompt, c.Input, 0),
		OutputTokens:    max(c.Completion, c.Output, 0),
		ReasoningTokens: max(c.CompletionDetails.Reasoning, c.OutputDetails.Reasoning, 0),
	}
	for _, cache := range []cacheCounts{c.PromptDetails, c.MistralDetails, c.InputDetails, c.cacheCounts} {
		usage.CachedTokens = max(usage.CachedTokens, cache.Cached, cache.DeepSeekCached, cache.MistralCached, cache.AnthropicCached)
		usage.CacheWriteTokens = max(usage.CacheWriteTokens, cache.Written, cache.LiteLLMWritten, cache.AnthropicWritten)
	}
	// Some gateways pass on Anthropic's count of the input, which leaves the cache out.
	cache := usage.CachedTokens + usage.CacheWriteTokens
	if cache > usage.InputTokens || c.AnthropicCached+c.AnthropicWritten > 0 && c.Total == usage.Total()+cache {
		usage.InputTokens += cache
	}
	// Gemini and xAI count reasoning in the total alone.
	if unlisted := c.Total - usage.Total(); unlisted > 0 && usage.InputTokens > 0 {
		usage.OutputTokens += unlisted
	}
	return usage
}

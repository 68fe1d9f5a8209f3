package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
)

// A chunk is one event of a stream, or a whole answer. go-openai's types hold
// only what OpenAI sends; these take what other servers do too.
type chunk struct {
	Choices []choice        `json:"choices"`
	Usage   json.RawMessage `json:"usage"`
	Groq    struct {
		Usage json.RawMessage `json:"usage"`
		Error json.RawMessage `json:"error"`
	} `json:"x_groq"`
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
}

type choice struct {
	Delta        *delta          `json:"delta"`
	Message      *delta          `json:"message"`
	FinishReason string          `json:"finish_reason"`
	Error        json.RawMessage `json:"error"`
	Usage        json.RawMessage `json:"usage"`
}

type delta struct {
	Content          content           `json:"content"`
	Refusal          surrogate.Piece   `json:"refusal"`
	ReasoningContent *content          `json:"reasoning_content"`
	Reasoning        *content          `json:"reasoning"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ExtraContent     json.RawMessage   `json:"extra_content"`
	ToolCalls        []callDelta       `json:"tool_calls"`
	FunctionCall     *function         `json:"function_call"`
}

type callDelta struct {
	Index        *int            `json:"index"`
	ID           verbatim        `json:"id"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type function struct {
	Name      string   `json:"name"`
	Arguments verbatim `json:"arguments"`
}

// verbatim is a string, or the JSON text of what was sent in place of one.
type verbatim struct{ surrogate.Piece }

func (v *verbatim) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return v.Piece.UnmarshalJSON(data)
	}
	v.Text = string(data)
	return nil
}

// content is a string, or typed blocks.
type content struct {
	surrogate.Piece
	thinking string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && data[0] != '{' {
		return c.Piece.UnmarshalJSON(data)
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	var text, thinking strings.Builder
	gatherBlocks(value, &text, &thinking)
	c.Text, c.thinking = text.String(), thinking.String()
	return nil
}

func gatherBlocks(value any, text, thinking *strings.Builder) {
	switch value := value.(type) {
	case string:
		text.WriteString(value)
	case []any:
		for _, block := range value {
			gatherBlocks(block, text, thinking)
		}
	case map[string]any:
		if value["type"] == "thinking" || value["type"] == "reasoning" {
			text = thinking
		}
		for _, key := range []string{"text", "refusal", "thinking"} {
			gatherBlocks(value[key], text, thinking)
		}
	}
}

// parseUsage reads what it can: a count of the wrong type costs only itself.
func parseUsage(data json.RawMessage) provider.Usage {
	var counts struct {
		wire.Usage
		Input struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		CacheHits int `json:"prompt_cache_hit_tokens"` // DeepSeek
	}
	_ = json.Unmarshal(data, &counts)
	usage := provider.Usage{
		InputTokens:      max(counts.PromptTokens, 0),
		OutputTokens:     max(counts.CompletionTokens, 0),
		CachedTokens:     max(cmp.Or(counts.Input.Cached, counts.CacheHits), 0),
		CacheWriteTokens: max(counts.Input.Written, 0),
	}
	if details := counts.CompletionTokensDetails; details != nil {
		usage.ReasoningTokens = max(details.ReasoningTokens, 0)
	}
	// Gemini and xAI count reasoning in the total alone.
	if unlisted := counts.TotalTokens - usage.Total(); unlisted > 0 && usage.InputTokens > 0 {
		usage.OutputTokens += unlisted
	}
	return usage
}

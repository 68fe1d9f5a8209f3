package openai

import (
	"encoding/json"
	"strings"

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
	// These tell which server it is.
	Model       verbatim `json:"model"`
	Fingerprint verbatim `json:"system_fingerprint"`
}

type choice struct {
	Delta        *delta          `json:"delta"`
	Message      *delta          `json:"message"`
	FinishReason string          `json:"finish_reason"`
	Error        json.RawMessage `json:"error"`
	Usage        json.RawMessage `json:"usage"`
	// OpenRouter may say "stop" or "tool_calls" where the model's own server did not.
	NativeFinishReason string `json:"native_finish_reason"`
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

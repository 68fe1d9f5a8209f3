package anthropicmock

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A refusal is in the vendor's words, capitals and all.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// suits returns why this model refuses a well-formed request.
func (r *Request) suits(model Model) error {
	switch {
	case model.OutputLimit > 0 && r.MaxTokens > model.OutputLimit:
		return refusef("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", r.MaxTokens, model.OutputLimit, r.Model)
	case model.Budgeted && r.Thinking.Type == "adaptive":
		return refusal("adaptive thinking is not supported on this model")
	case model.Budgeted && r.Output.Effort != "":
		return refusal("This model does not support the effort parameter.")
	case model.Budgeted && r.Output.Format != nil:
		return refusef("'%s' does not support output format.", r.Model)
	case !model.Budgeted && r.Thinking.Type == "enabled", model.AlwaysThinks && r.Thinking.Type == "disabled":
		return refusef(`"thinking.type.%s" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`, r.Thinking.Type)
	case model.AlwaysThinks && r.ToolChoice.Type == "any":
		return refusal(`tool_choice: type "tool" and "any" are not supported for this model.`)
	case !model.AlwaysThinks && r.Output.Effort == "xhigh":
		return refusal("This model does not support effort level 'xhigh'. Supported levels: high, low, max, medium.")
	case r.Output.Format != nil && !bytes.Contains(r.Output.Format.Schema, []byte(`"additionalProperties":false`)):
		return refusal("output_config.format.schema: For 'object' type, 'additionalProperties' must be explicitly set to false")
	}
	for i, tool := range r.Tools {
		schema, _ := tool["input_schema"].(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		for name := range properties {
			if !modeltest.Identifier.MatchString(name) {
				return refusef("tools.%d.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'", i)
			}
		}
	}
	return r.checkThinking()
}

func (r *Request) checkThinking() error {
	turnStart := 0
	for i, turn := range r.Messages {
		if turn.Role == "user" && turn.Content[0]["type"] != "tool_result" {
			turnStart = i + 1
		}
		for j, block := range turn.Content {
			if block["type"] == "thinking" && block["signature"] != r.sign(i, block) {
				return refusef("messages.%d.content.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", i, j)
			}
		}
	}
	if r.Thinking.Type == "enabled" && turnStart < len(r.Messages) && !r.Messages[turnStart].Content[0].thinks() {
		return refusef("messages.%d.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`.", turnStart)
	}
	return nil
}

// sign binds thinking to the model, and to all but the thinking before its turn.
func (r *Request) sign(turn int, thinking Block) string {
	bound := []any{r.Model, r.System, r.Tools, thinking["thinking"]}
	for _, earlier := range r.Messages[:turn] {
		bound = append(bound, slices.DeleteFunc(slices.Clone(earlier.Content), Block.thinks))
	}
	digest := sha256.Sum256([]byte(modeltest.JSON(bound)))
	return base64.StdEncoding.EncodeToString(digest[:])
}

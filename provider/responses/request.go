package responses

import (
	"encoding/json"
	"maps"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// encode returns a request's body in pieces. The history and the tools are
// encoded once and shared between requests, so the pieces must not be changed.
func (p *Provider) encode(request *provider.Request, history historyEncoder) ([][]byte, error) {
	options, err := p.options(request, history.dialect)
	if err != nil {
		return nil, err
	}
	body := append(make([][]byte, 0, 128), options)
	if len(request.Tools) > 0 {
		body = append(body, []byte(`,"tools":[`), p.tools.Encode(request.Tools, convertTool), []byte("]"))
	}
	body = append(body, []byte(`,"input":[`))
	key, settled := history.key(), payload.AnswerBefore(request.Messages, len(request.Messages))
	body = provider.AppendWire(body, request.Messages[:settled], key, func(body [][]byte, messages []*provider.Message) [][]byte {
		return append(payload.AppendMessages(body, messages, key, history.encode), []byte(","))
	})
	body = payload.AppendMessages(body, request.Messages[settled:], key, history.encode)
	return append(body, []byte("]}")), nil
}

// options opens the body, with all the fields but the input and tools.
func (p *Provider) options(request *provider.Request, dialect quirks) ([]byte, error) {
	options := payload.Options{"stream": true, "store": false}
	options.SetIf(request.Model != "", "model", request.Model)
	options.SetIf(!payload.Blank(request.System), "instructions", request.System)
	options.SetIf(dialect&noInclude == 0, "include", []wire.ResponseInclude{wire.ResponseIncludeReasoningEncryptedContent})
	options.SetIf(request.ToolChoice != "" && len(request.Tools) > 0, "tool_choice", request.ToolChoice)
	options.SetIf(request.Temperature != nil, "temperature", request.Temperature)
	options.SetIf(request.TopP != nil, "top_p", request.TopP)
	options.SetIf(request.MaxOutputTokens > 0, "max_output_tokens", request.MaxOutputTokens)
	options.SetIf(openaiapi.CachesOnRequest(request.Model) && dialect&noCacheControl == 0, "cache_control", json.RawMessage(openaiapi.CacheControl))

	// An extra reasoning.summary or text.verbosity must not displace the effort or the schema.
	extra := maps.Clone(p.extraBody)
	nest := func(object, name string, value any, wanted bool) {
		fields := map[string]any{name: value}
		if given, ok := extra[object]; wanted && (!ok || json.Unmarshal(given, &fields) == nil) {
			options[object] = fields
			delete(extra, object)
		}
	}
	nest("reasoning", "effort", request.ReasoningEffort, request.ReasoningEffort != "")
	// Not strict: that mode refuses most schemas, and the host checks the answer.
	format := map[string]any{"type": "json_schema", "name": "answer", "schema": request.OutputSchema, "strict": false}
	nest("text", "format", format, len(request.OutputSchema) > 0 && dialect&noTextFormat == 0)
	return extra.Open(options)
}

// sentTool always names strict, which go-openai's type cannot set to false.
// Left out, it means true, and the model then fills in every optional argument.
type sentTool struct {
	Type        wire.ToolType   `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"`
}

func convertTool(tool provider.ToolDefinition) any {
	return sentTool{Type: wire.ToolTypeFunction, Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
}

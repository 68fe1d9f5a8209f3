package openai

import (
	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// encode returns a request's body in pieces. The history and the tools are
// encoded once and shared between requests, so the pieces must not be changed.
func (p *Provider) encode(request *provider.Request, origin string, dialect quirks) ([][]byte, error) {
	options, err := p.extraBody.Open(options(request, dialect))
	if err != nil {
		return nil, err
	}
	body := append(make([][]byte, 0, 128), options)
	if len(request.Tools) > 0 {
		body = append(body, []byte(`,"tools":[`), p.tools.Encode(request.Tools, convertTool), []byte("]"))
	}
	body = append(body, []byte(`,"messages":[`))

	_, overridden := p.extraBody["cache_control"]
	caching := openaiapi.CachesOnRequest(request.Model) && !overridden && dialect&noCacheBreakpoints == 0
	if !payload.Blank(request.System) {
		body = append(body, sentMessage{Role: wire.ChatMessageRoleSystem, Content: request.System}.encode(caching))
		if len(request.Messages) > 0 {
			body = append(body, []byte(","))
		}
	}
	body = messageEncoder{origin, dialect}.appendHistory(body, request.Messages, caching)
	return append(body, []byte("]}")), nil
}

// options are all the fields but the messages and tools. go-openai's request
// type would drop a temperature of zero.
func options(request *provider.Request, dialect quirks) payload.Options {
	options := payload.Options{"stream": true}
	options.SetIf(request.Model != "", "model", request.Model)
	options.SetIf(dialect&noStreamOptions == 0, "stream_options", wire.StreamOptions{IncludeUsage: true})
	options.SetIf(request.ToolChoice != "" && len(request.Tools) > 0, "tool_choice", request.ToolChoice)
	options.SetIf(request.Temperature != nil, "temperature", request.Temperature)
	options.SetIf(request.TopP != nil, "top_p", request.TopP)
	options.SetIf(request.MaxOutputTokens > 0, dialect.capField(), request.MaxOutputTokens)
	options.SetIf(request.ReasoningEffort != "", "reasoning_effort", request.ReasoningEffort)
	options.SetIf(len(request.OutputSchema) > 0 && dialect&noResponseFormat == 0, "response_format", wire.ChatCompletionResponseFormat{
		Type: wire.ChatCompletionResponseFormatTypeJSONSchema,
		// Not strict: that mode refuses most schemas, and the host checks the answer.
		JSONSchema: &wire.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: request.OutputSchema},
	})
	return options
}

func convertTool(tool provider.ToolDefinition) any {
	return wire.Tool{Type: wire.ToolTypeFunction, Function: &wire.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}}
}

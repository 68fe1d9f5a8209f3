package openai

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/responses"
)

const responsesName = `(/responses\b|\bresponses\W? (api|endpoint))`

// notOnChatWording also has the refusals of Azure and of gateways that name no other way.
var notOnChatWording = lazyregexp.New(responsesName + `|chatcompletion operation does not work|requested operation is unsupported|` +
	`(not|n't) (supported|accessible|available) (in|on|via|through|by|for) (the )?\W?(v1/)?chat.completions`)

var useResponsesWording = lazyregexp.New(`\b(use|only|requires?)\b[^:]{0,60}` + responsesName)

// asksForResponses reports whether err says that the model is not served by Chat Completions.
func asksForResponses(err error) bool {
	// Gateways pass a refusal on as their own fault, but a real fault may name the URL behind them too.
	return err != nil && (notOnChatWording().MatchString(string(exchange.ComplaintOf(err, provider.BadRequest))) ||
		useResponsesWording().MatchString(string(exchange.ComplaintOf(err, provider.Overloaded))))
}

// moveToResponses sends a refused request through Responses, and the model's
// later ones too, unless that is refused as well.
func (p *Provider) moveToResponses(ctx context.Context, request *provider.Request, stream func(provider.Delta), refusal error) (*provider.Response, error) {
	response, err := p.completeOnResponses(ctx, request, stream)
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.BadRequest {
		failure.Message = refusal.Error() + "; the Responses API was tried next: " + failure.Message
		return nil, failure
	}
	p.onResponses.Store(request.Model, true)
	return response, err
}

func (p *Provider) completeOnResponses(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	adapter, err := p.responses()
	if err != nil {
		return nil, p.client.Errorf(provider.BadRequest, "%v", err)
	}
	return adapter.Complete(ctx, request, stream)
}

// responsesAt puts off connecting to the endpoint's Responses API, which most runs never need.
func responsesAt(endpoint provider.Endpoint, extra payload.Extra) func() (*responses.Provider, error) {
	endpoint.Headers = maps.Clone(endpoint.Headers)
	return sync.OnceValues(func() (*responses.Provider, error) {
		endpoint.ExtraBody = responsesFields(extra)
		return responses.New(endpoint)
	})
}

// responsesFields gives extra body fields the names that they have in Responses.
func responsesFields(extra payload.Extra) map[string]any {
	fields := map[string]any{}
	nested := map[string]map[string]any{"reasoning": {}, "text": {}}
	for name, encoded := range extra {
		var value any // nil leaves a field out
		if encoded != nil {
			value = encoded
		}
		switch name {
		case "stream_options":
		case "max_tokens", "max_completion_tokens":
			if fields["max_output_tokens"] == nil {
				fields["max_output_tokens"] = value
			}
		case "reasoning_effort":
			nested["reasoning"]["effort"] = value
		case "verbosity":
			nested["text"]["verbosity"] = value
		case "response_format":
			nested["text"]["format"] = textFormat(encoded)
		default:
			fields[name] = value
		}
	}
	for name, inner := range nested {
		if maps.DeleteFunc(inner, func(_ string, value any) bool { return value == nil }); len(inner) > 0 {
			_ = json.Unmarshal(extra[name], &inner) // the user may have written both forms
			fields[name] = inner
		}
	}
	return fields
}

// textFormat lifts a response format's schema out of its wrapper.
func textFormat(responseFormat json.RawMessage) any {
	var format map[string]json.RawMessage
	if json.Unmarshal(responseFormat, &format) != nil {
		return nil
	}
	_ = json.Unmarshal(format["json_schema"], &format) // other types have none
	delete(format, "json_schema")
	return format
}

// Package openai speaks streaming Chat Completions, to OpenAI and to the many
// servers that imitate it. It is strict in what it sends, and liberal in what
// it reads.
package openai

import (
	"context"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = openaiapi.DefaultBaseURL

// Provider calls the models of one endpoint.
type Provider struct {
	client    *exchange.Client
	extraBody payload.Extra
	dialects  dialects
	tools     payload.ToolCache
}

// New checks endpoint's settings. It does not touch the network.
func New(endpoint provider.Endpoint) (*Provider, error) {
	client, err := openaiapi.Connect(endpoint, "/chat/completions")
	if err != nil {
		return nil, err
	}
	extraBody, err := payload.NewExtra(endpoint.ExtraBody, "messages", "tools", "stream", "n")
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, extraBody: extraBody}
	p.dialects.initial = guessDialect(client.Hostname(), endpoint.DropReasoning)
	return p, nil
}

// Complete implements [provider.Provider].
func (p *Provider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	origin := p.client.Origin(request.Model)
	events, err := p.send(ctx, request, origin)
	if err == nil {
		defer events.Close()
		answer := &answer{client: p.client, stream: stream}
		if err = answer.read(events); err == nil {
			return answer.response(origin, request.Tools), nil
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, err
}

// send posts the request, rewording it while the server refuses a field that
// we can do without. Each rewording is tried once.
func (p *Provider) send(ctx context.Context, request *provider.Request, origin string) (*exchange.Stream, error) {
	dialect := p.dialects.of(request.Model)
	var tried quirks
	for {
		body, err := p.encode(request, origin, dialect^tried)
		if err != nil {
			return nil, p.client.Errorf(provider.BadRequest, "encode the request: %v", err)
		}
		events, err := p.client.Post(ctx, body)
		if err == nil {
			if tried != 0 {
				p.dialects.learn(request.Model, dialect^tried)
			}
			return events, nil
		}
		remedy := remedies(err, request, dialect) &^ tried
		if remedy == 0 {
			return nil, err
		}
		tried |= remedy
	}
}

// Package openai speaks streaming Chat Completions, to OpenAI and to the many
// servers that imitate it. It is strict in what it sends, and liberal in what
// it reads.
package openai

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/thinktag"
	"github.com/rssrun/rssrun/provider/responses"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = openaiapi.DefaultBaseURL

// Provider calls the models of one endpoint, and is safe for concurrent use.
// A model that the server takes only through the Responses API is called through that.
type Provider struct {
	client    *exchange.Client
	extraBody payload.Extra
	initial   quirks
	learned   sync.Map // quirks by model, since a gateway serves many kinds
	tools     payload.ToolCache
	tags      thinktag.Filter
	unlisted  atomic.Bool // the server has no list of its loaded models

	responses   func() (*responses.Provider, error) // of the same endpoint
	onResponses sync.Map                            // the set of models that need it
}

// New returns a Provider for an endpoint, without touching the network. It fails
// on a malformed base URL, key or header, on an extra body field that the adapter
// must control, and on the vendor's own service with no credentials.
//
// The extra body field "cache_control", even when nil, replaces the cache
// breakpoints that the adapter sets for Claude.
func New(endpoint provider.Endpoint) (*Provider, error) {
	client, err := openaiapi.Connect(endpoint, openaiapi.ChatPath)
	if err != nil {
		return nil, err
	}
	extraBody, err := payload.NewExtra(endpoint.ExtraBody, "messages", "tools", "stream", "n")
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, extraBody: extraBody, responses: responsesAt(endpoint, extraBody)}
	p.initial = guessDialect(client.Hostname(), endpoint.DropReasoning)
	return p, nil
}

// Complete implements [provider.Provider].
func (p *Provider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if _, moved := p.onResponses.Load(request.Model); moved {
		return p.completeOnResponses(ctx, request, stream)
	}
	response, err := p.tags.Complete(ctx, request, stream, p.complete)
	if asksForResponses(err) {
		return p.moveToResponses(ctx, request, stream, err)
	}
	return response, err
}

func (p *Provider) complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	origin := p.client.Origin(request.Model)
	sent, warnings := limitTools(request, origin)
	answer := &answer{client: p.client, stream: stream}
	events, err := p.send(ctx, sent, origin)
	if err == nil {
		defer events.Close()
		err = answer.read(events)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	// This is how OpenAI may say that thinking used up the cap.
	case exchange.ComplaintOf(err, provider.BadRequest).Says("could not finish the message because max_tokens"):
		answer.stop = provider.StopLength
	default:
		return nil, err
	}
	response := answer.response(origin, request.Tools)
	response.Warnings, response.Window = warnings, p.loadedWindow(ctx, answer.model, answer.fingerprint)
	return response, nil
}

// send posts the request, rewording it while the server refuses a field that
// we can do without. Each rewording is tried once.
func (p *Provider) send(ctx context.Context, request *provider.Request, origin string) (*exchange.Stream, error) {
	dialect := p.initial
	if known, ok := p.learned.Load(request.Model); ok {
		dialect = known.(quirks)
	}
	var tried quirks
	for {
		body, err := p.encode(request, origin, dialect^tried)
		if err != nil {
			return nil, p.client.Errorf(provider.BadRequest, "encode the request: %v", err)
		}
		events, err := p.client.Post(ctx, body)
		if err == nil {
			if tried != 0 {
				p.learned.Store(request.Model, (dialect^tried)&^noResponseFormat)
			}
			return events, nil
		}
		remedy := remedies(err, request, dialect) &^ tried
		if remedy == 0 || asksForResponses(err) {
			return nil, err
		}
		tried |= remedy
	}
}

// Package responses speaks OpenAI's streaming Responses API. Nothing is stored
// on the server: each request carries the whole conversation, with the model's
// reasoning in the encrypted form that it came in.
package responses

import (
	"context"
	"sync"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/thinktag"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = openaiapi.DefaultBaseURL

// Provider calls the models of one endpoint, and is safe for concurrent use.
type Provider struct {
	client    *exchange.Client
	extraBody payload.Extra
	initial   quirks
	learned   sync.Map // quirks by model
	tools     payload.ToolCache
	tags      thinktag.Filter
	// deployment is the model that an Azure URL names, which is asked whatever a request says.
	deployment string
}

// New returns a Provider for an endpoint, without touching the network. It fails
// on a malformed base URL, key or header, on an extra body field that the adapter
// must control, and on the vendor's own service with no credentials.
func New(endpoint provider.Endpoint) (*Provider, error) {
	client, err := openaiapi.Connect(endpoint, openaiapi.ResponsesPath)
	if err != nil {
		return nil, err
	}
	extraBody, err := payload.NewExtra(endpoint.ExtraBody, "input", "tools", "stream", "previous_response_id", "conversation")
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, extraBody: extraBody, deployment: openaiapi.Deployment(endpoint.BaseURL)}
	if endpoint.DropReasoning {
		p.initial = noReasoning
	}
	return p, nil
}

// Complete implements [provider.Provider]. While the server refuses something
// that we can do without, it rewords the request, and tries each rewording once.
func (p *Provider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	return p.tags.Complete(ctx, request, stream, p.complete)
}

func (p *Provider) complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if p.deployment != "" {
		deployed := *request
		deployed.Model, request = p.deployment, &deployed
	}
	origin := p.client.Origin(request.Model)
	dialect := p.initial
	if known, ok := p.learned.Load(request.Model); ok {
		dialect |= known.(quirks)
	}
	for {
		answer := &answer{client: p.client, stream: stream, tokenCap: request.MaxOutputTokens}
		err := p.attempt(ctx, request, historyEncoder{origin, dialect}, answer)
		switch {
		case err == nil:
			p.learned.Store(request.Model, dialect&lasting)
			return answer.response(origin, request.Tools), nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		}
		remedy := remedies(err, request) &^ dialect
		if remedy == 0 || len(answer.list) > 0 {
			return nil, err
		}
		dialect |= remedy
	}
}

func (p *Provider) attempt(ctx context.Context, request *provider.Request, history historyEncoder, answer *answer) error {
	body, err := p.encode(request, history)
	if err != nil {
		return p.client.Errorf(provider.BadRequest, "encode the request: %v", err)
	}
	events, err := p.client.Post(ctx, body)
	if err != nil {
		return err
	}
	defer events.Close()
	return answer.read(events)
}

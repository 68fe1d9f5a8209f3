// Package anthropic speaks streaming Messages, to Anthropic and to the servers
// that imitate it.
package anthropic

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/thinktag"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = "https://api.anthropic.com"

const (
	// apiVersion is not the latest, 2026-10-21, which takes no temperature and
	// which some hosts serve only for their newer models.
	apiVersion = "2023-06-01"
	// maxPauses bounds how often one answer is told to go on. After that it counts as cut.
	maxPauses = 8
	// maxRewordings is mostly for tools, as a refusal names one bad schema at a time.
	maxRewordings = 32
)

// Provider calls the models of one endpoint, and is safe for concurrent use.
type Provider struct {
	client        *exchange.Client
	extra         payload.Extra
	serverTools   []json.RawMessage
	dropReasoning bool

	tools    payload.ToolCache
	dialects sync.Map // by model, since a gateway serves many kinds
	stale    staleThinking
	tags     thinktag.Filter
}

// New returns a Provider for an endpoint, without touching the network. It fails
// on a malformed base URL, key or header, on an extra body field that the adapter
// must control, and on the vendor's own service with no credentials.
//
// Two extra body fields are special. "tools" lists tools that the server runs
// itself, which join the request's own. "cache_control", even when nil,
// replaces the adapter's cache breakpoints.
func New(endpoint provider.Endpoint) (*Provider, error) {
	client, err := exchange.New(endpoint, exchange.Protocol{
		DefaultBaseURL: DefaultBaseURL,
		KeyVariable:    "ANTHROPIC_API_KEY",
		Version:        "/v1",
		Path:           "/messages",
		KeyHeader:      "X-Api-Key",
		Headers:        map[string]string{"Anthropic-Version": apiVersion},
	})
	if err != nil {
		return nil, err
	}
	p := &Provider{client: client, dropReasoning: endpoint.DropReasoning}
	if p.extra, err = payload.NewExtra(endpoint.ExtraBody, "messages", "system", "stream"); err != nil {
		return nil, err
	}
	if tools := p.extra["tools"]; tools != nil && json.Unmarshal(tools, &p.serverTools) != nil {
		return nil, errors.New(`the extra body field "tools" is not a list; list the tools that the server is to run itself`)
	}
	delete(p.extra, "tools")
	return p, nil
}

// Complete implements [provider.Provider]. When the server pauses a long turn
// of its own tools, Complete has it go on, and returns the whole as one answer.
func (p *Provider) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	return p.tags.Complete(ctx, request, stream, p.complete)
}

func (p *Provider) complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	call := p.newCall(request)
	answer := &answer{client: p.client, stream: stream, origin: call.origin, tools: request.Tools}
	for pauses := 0; ; pauses++ {
		events, err := call.send(ctx)
		if err == nil {
			err = answer.read(events)
			events.Close()
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, err
		case !answer.paused || pauses == maxPauses:
			return answer.response(), nil
		}
		call.paused = answer.message()
	}
}

// A call is one request, and how it is worded for now.
type call struct {
	*Provider
	dialect
	request *provider.Request
	history provider.Outline // of the request's messages
	origin  string

	paused     *provider.Message // the answer so far
	staleUntil int               // messages before this index go without their thinking
	room       int               // what the window leaves for the answer, if the server said
	unthinking bool              // the server refused thinking in this request alone
}

func (p *Provider) newCall(request *provider.Request) *call {
	c := &call{Provider: p, request: request, history: provider.OutlineOf(request.Messages), origin: p.client.Origin(request.Model)}
	if known, ok := p.dialects.Load(request.Model); ok {
		c.dialect = known.(dialect)
	}
	if c.staleUntil = p.stale.until(request.Messages); p.dropReasoning {
		c.staleUntil = len(request.Messages)
	}
	return c
}

// send posts the request, rewording it while the server's refusals show how.
// Only a wording that was accepted is remembered.
func (c *call) send(ctx context.Context) (*exchange.Stream, error) {
	staleBefore := c.staleUntil
	for rewordings := 0; ; rewordings++ {
		body, err := c.encode()
		if err != nil {
			return nil, c.client.Errorf(provider.BadRequest, "encode the request: %v", err)
		}
		events, err := c.client.Post(ctx, body)
		if err != nil {
			if rewordings < maxRewordings && c.reword(err) {
				continue
			}
			return nil, err
		}
		if rewordings > 0 {
			c.dialects.Store(c.request.Model, c.dialect)
		}
		if c.staleUntil > staleBefore {
			c.stale.add(c.request.Messages, c.staleUntil)
		}
		return events, nil
	}
}

// Package mcp offers the tools of Model Context Protocol servers as rssrun tools.
//
// A server is a program that the user chose, and runs outside the sandbox.
// What it sends is not trusted: it is bounded, and grants the server nothing.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rssrun/rssrun/tool"
)

// A Set is some connected servers. It can serve many runs at once.
type Set struct {
	clients  []*client
	tools    []tool.Tool
	warnings []string
}

// Connect starts the servers side by side and lists their tools. If one fails,
// none is left running. ctx bounds only the start: the servers last until [Set.Close].
func Connect(ctx context.Context, servers map[string]Server) (*Set, error) {
	set := &Set{}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if servers[name].Disabled {
			continue
		}
		server, err := servers[name].Resolve("")
		if err != nil {
			return nil, fmt.Errorf("MCP server %q: %w", name, err)
		}
		set.clients = append(set.clients, newClient(name, server))
	}
	catalogs := make([]catalog, len(set.clients))
	starting, ctx := errgroup.WithContext(ctx)
	for i, c := range set.clients {
		starting.Go(func() error {
			err := catalogs[i].fill(ctx, c)
			if err != nil && c.server.Optional {
				catalogs[i], err = catalog{warnings: []string{"left out: " + err.Error()}}, nil
			}
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	for _, found := range catalogs {
		set.warnings = append(set.warnings, found.warnings...)
		for _, offered := range found.tools {
			if slices.ContainsFunc(set.tools, func(t tool.Tool) bool { return t.Name == offered.Name }) {
				set.warnings = append(set.warnings, fmt.Sprintf("two MCP tools are called %s; the second is left out", offered.Name))
				continue
			}
			set.tools = append(set.tools, offered)
		}
	}
	return set, nil
}

// Tools lists the tools by server and then by name, as they were at the start.
// Each is called mcp__SERVER__TOOL.
func (s *Set) Tools() []tool.Tool { return slices.Clone(s.tools) }

// Warnings says what was loosened, shortened or left out, in lines for the user.
func (s *Set) Warnings() []string { return slices.Clone(s.warnings) }

// Close ends the calls under way and the servers, with all that those started.
func (s *Set) Close() error {
	failures := make([]error, len(s.clients))
	var closing sync.WaitGroup
	for i, c := range s.clients {
		closing.Go(func() { failures[i] = c.close() })
	}
	closing.Wait()
	return errors.Join(failures...)
}

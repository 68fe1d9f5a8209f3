package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool"
)

const (
	maxPages            = 1000
	maxTools            = 1000 // of one server
	maxDescriptionBytes = 8 << 10
	maxInstructionBytes = 4 << 10
)

// A catalog is what one server adds to a run.
type catalog struct {
	client       *client
	instructions string
	tools        []tool.Tool
	warnings     []string
}

// fill starts the server and takes its tools.
func (c *catalog) fill(ctx context.Context, from *client) error {
	c.client = from
	ctx, cancel := from.whileStarting(ctx)
	defer cancel()
	s, err := from.acquire(ctx)
	if err != nil {
		return err
	}
	defer from.release(s)
	listed, err := c.list(s.tasks.watching(ctx), s)
	if err != nil {
		return from.failure("did not list its tools", s, cmp.Or(context.Cause(ctx), err))
	}
	slices.SortStableFunc(listed, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	server, greeting := from.server, cmp.Or(s.InitializeResult(), &sdk.InitializeResult{})
	c.instructions = c.shorten(from.redactor.Known(strings.TrimSpace(greeting.Instructions)), maxInstructionBytes, "the text of its instructions")
	requesters := map[string]requester{}
	for _, remote := range listed {
		requesters[remote.Name] = callTool(remote.Name)
	}
	if greeting.Capabilities != nil && greeting.Capabilities.Resources != nil {
		for _, added := range resourceTools(from.name, listed) {
			listed, requesters[added.Name] = append(listed, &added.Tool), added.request
		}
	}
	for _, pattern := range slices.Concat(server.Tools, server.ExcludeTools, server.ReadOnly, server.AlwaysLoad) {
		if !slices.ContainsFunc(listed, func(t *sdk.Tool) bool { return matches([]string{pattern}, t.Name) }) {
			c.warn("it has no tool that matches %q", pattern)
		}
	}
	for _, remote := range listed {
		if server.offers(remote.Name) && isForModels(remote) && !s.tasks.has(remote.Name) {
			c.add(remote, requesters[remote.Name])
		}
	}
	if len(listed) == 0 {
		c.warn("it has no tools")
	}
	return nil
}

func (c *catalog) list(ctx context.Context, s *session) (listed []*sdk.Tool, _ error) {
	cursors, names := map[string]bool{}, map[string]bool{}
	for cursor := ""; ; {
		page, err := s.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if isUnknownMethod(err) {
			return listed, nil
		} else if err != nil {
			return nil, err
		}
		for _, remote := range page.Tools {
			if !names[remote.Name] {
				names[remote.Name], listed = true, append(listed, remote)
			} else if !cursors[page.NextCursor] {
				c.warn("it lists %.80q twice; the first is kept", remote.Name)
			}
		}
		switch cursor = page.NextCursor; {
		case len(listed) > maxTools, len(cursors) >= maxPages:
			c.warn("its list was cut at %d tools or %d pages", maxTools, maxPages)
			return listed[:min(len(listed), maxTools)], nil
		case cursor == "":
			return listed, nil
		case cursors[cursor]:
			c.warn("it repeats a page of its list, which may be incomplete")
			return listed, nil
		}
		cursors[cursor] = true
	}
}

// isForModels is false for a tool that only the server's own web page may call.
func isForModels(remote *sdk.Tool) bool {
	page, _ := remote.Meta["ui"].(map[string]any)
	callers, limited := page["visibility"].([]any)
	return !limited || slices.Contains(callers, any("model"))
}

func (c *catalog) add(remote *sdk.Tool, requestFor requester) {
	if remote.Name == "" {
		c.warn("a tool without a name is left out")
		return
	}
	schema, fault := usableSchema(remote.InputSchema)
	if schema == nil {
		c.warn("%.80q is left out: %.300v", remote.Name, fault)
		return
	} else if fault != nil {
		c.warn("the arguments of %.80q are checked loosely: %.300v", remote.Name, fault)
	}
	description := c.client.redactor.Known(cmp.Or(remote.Description, remote.Title, remote.Name))
	c.tools = append(c.tools, tool.Tool{
		Spec: tool.Spec{
			Name: alias(c.client.name, remote.Name), Schema: schema,
			Description: c.shorten(description, maxDescriptionBytes, fmt.Sprintf("the description of %.80q", remote.Name)),
			ReadOnly:    matches(c.client.server.ReadOnly, remote.Name),
			OnDemand:    !matches(c.client.server.AlwaysLoad, remote.Name),
			Source:      fmt.Sprintf("MCP server %q", c.client.name),
		},
		Instructions: c.instructions,
		Prepare: func(_ context.Context, call tool.Call) (*tool.Action, error) {
			return c.client.prepare(requestFor, call)
		},
	})
}

func (c *catalog) shorten(text string, maxBytes int, what string) string {
	if len(text) <= maxBytes {
		return text
	}
	c.warn("%s was cut at %d bytes", what, maxBytes)
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

func (c *catalog) warn(format string, args ...any) {
	const maxWarnings = 20
	warning := fmt.Sprintf(format, args...)
	if len(c.warnings) == maxWarnings {
		warning = "further warnings are not shown"
	}
	warning = fmt.Sprintf("MCP server %q: %s", c.client.name, strings.Join(strings.Fields(c.client.printable(warning)), " "))
	if len(c.warnings) <= maxWarnings && !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// alias names a tool for models and rules. It depends on nothing but the two
// names, so a resumed run never reaches one tool by the name of another. Where
// the plain form is invalid or could be read two ways, a hash tells it apart.
func alias(server, name string) string {
	const maxBytes, maxServerBytes = 64, 32
	safe := func(text string) string {
		return strings.Map(func(r rune) rune {
			if tool.CheckName(string(r)) != nil {
				return '_'
			}
			return r
		}, text)
	}
	plain := "mcp__" + server + "__" + name
	if tool.CheckName(plain) == nil && !strings.Contains(server+"_", "__") {
		return plain
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q%q", server, name))
	suffix := fmt.Sprintf("_%x", hash[:4])
	return fmt.Sprintf("%.*s", maxBytes-len(suffix), fmt.Sprintf("mcp__%.*s__%s", maxServerBytes, safe(server), safe(name))) + suffix
}

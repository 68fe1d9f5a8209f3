package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool"
)

// resourceArguments are those of both tools. The host has checked them.
type resourceArguments struct{ URI, Cursor string }

// A resourceTool is one that we add for a server that has resources.
type resourceTool struct {
	sdk.Tool
	send func(context.Context, *session, resourceArguments) (tool.Result, error)
}

// resourceTools take other names where the server has tools with the usual ones.
func resourceTools(server string, listed []*sdk.Tool) []resourceTool {
	free := func(name string) string {
		for slices.ContainsFunc(listed, func(t *sdk.Tool) bool { return t.Name == name }) {
			name += "_mcp"
		}
		return name
	}
	return []resourceTool{{sdk.Tool{
		Name:        free("list_resources"),
		Description: fmt.Sprintf("List the resources (documents and data) of the MCP server %q, and its URI templates.", server),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"cursor":{"type":"string","description":"From the page before."}}}`),
	}, listResources}, {sdk.Tool{
		Name:        free("read_resource"),
		Description: fmt.Sprintf("Read a resource of the MCP server %q: one that it lists or links to, or a template filled in.", server),
		InputSchema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string","minLength":1}},"required":["uri"]}`),
	}, readResource}}
}

func (t resourceTool) request(call tool.Call, _ map[string]json.RawMessage) request {
	var arguments resourceArguments
	_ = json.Unmarshal(call.Arguments, &arguments) // they meet the schema
	return func(ctx context.Context, s *session) (tool.Result, error) { return t.send(ctx, s, arguments) }
}

// listResources gives one page, and the templates with the first.
func listResources(ctx context.Context, s *session, arguments resourceArguments) (tool.Result, error) {
	page, err := s.ListResources(ctx, &sdk.ListResourcesParams{Cursor: arguments.Cursor})
	if isUnknownMethod(err) {
		page = &sdk.ListResourcesResult{}
	} else if err != nil {
		return tool.Result{}, err
	}
	var lines []string
	for _, r := range page.Resources {
		if r != nil {
			lines = append(lines, resourceLine(r.URI, cmp.Or(r.Title, r.Name), r.MIMEType, r.Description))
		}
	}
	if page.NextCursor != "" {
		lines = append(lines, fmt.Sprintf("[For more, pass the cursor %s.]", encode(page.NextCursor, "")))
	}
	if arguments.Cursor == "" {
		lines = append(lines, listTemplates(ctx, s)...)
	}
	return tool.Success(cmp.Or(strings.Join(lines, "\n"), "The server lists no resources.")), nil
}

func listTemplates(ctx context.Context, s *session) (lines []string) {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor] && len(seen) < maxPages && len(lines) < maxTools; {
		page, err := s.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		if isUnknownMethod(err) {
			break
		} else if err != nil {
			return append(lines, fmt.Sprintf("[The server did not list its templates: %.300v]", err))
		}
		for _, t := range page.ResourceTemplates {
			if t != nil {
				lines = append(lines, "template "+resourceLine(t.URITemplate, cmp.Or(t.Title, t.Name), t.MIMEType, t.Description))
			}
		}
		seen[cursor], cursor = true, page.NextCursor
	}
	return lines
}

func resourceLine(uri, name, mediaType, description string) string {
	if mediaType != "" {
		name += " (" + mediaType + ")"
	}
	if description != "" {
		name += fmt.Sprintf(": %.300s", description)
	}
	return uri + " " + strings.Join(strings.Fields(name), " ")
}

func readResource(ctx context.Context, s *session, arguments resourceArguments) (tool.Result, error) {
	read, err := s.ReadResource(ctx, &sdk.ReadResourceParams{URI: arguments.URI})
	if err != nil {
		return tool.Result{}, err
	}
	answer := &sdk.CallToolResult{}
	for _, contents := range read.Contents {
		answer.Content = append(answer.Content, &sdk.EmbeddedResource{Resource: contents})
	}
	return convert(answer), nil
}

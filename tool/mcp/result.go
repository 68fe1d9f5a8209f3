package mcp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

// convert makes a server's answer into a result, which the host then redacts and caps.
func convert(answer *sdk.CallToolResult) tool.Result {
	if answer.NeedsInput() {
		return tool.Failure(tool.Errorf(tool.Failed, "the server asked for input from a person or a model, which rssrun does not grant"))
	}
	var all, attachments []string
	for _, block := range answer.Content {
		all = append(all, describe(block))
		if _, isText := block.(*sdk.TextContent); !isText {
			attachments = append(attachments, all[len(all)-1])
		}
	}
	result := tool.Success(strings.Join(all, "\n"))
	if structured := answer.StructuredContent; structured != nil && !repeatsMedia(structured, answer.Content) {
		var isObject bool
		if result.Data, isObject = structured.(map[string]any); !isObject {
			result.Data = map[string]any{"value": structured}
		}
		hasText := len(all) > len(attachments)
		if !hasText || !answer.IsError && !textIsBetter(result.Data, result.Content) {
			result.Content = strings.Join(append([]string{present(structured)}, attachments...), "\n")
		}
	}
	if answer.IsError {
		data := result.Data
		result = tool.Failure(tool.Errorf(tool.Failed, "%s", cmp.Or(result.Content, "the tool failed, and did not say why")))
		result.Data = data
	}
	return result
}

// textIsBetter finds structured content that is empty, only wraps the text, or has lost digits.
func textIsBetter(data map[string]any, text string) bool {
	values := slices.Collect(maps.Values(data))
	return len(values) == 0 || len(values) == 1 && values[0] == text || schema.AnyLeaf(data, isRounded) && json.Valid([]byte(text))
}

// present spreads a large value over lines, so that it can be paged and searched as an artifact.
func present(structured any) string {
	const maxLineBytes, maxIndentedBytes = 8 << 10, 4 << 20
	text := encode(structured, "")
	if len(text) > maxLineBytes && len(text) < maxIndentedBytes && depth(structured) < 16 {
		text = encode(structured, " ")
	}
	if schema.AnyLeaf(structured, isRounded) {
		text += "\n[Numbers above 2^53 may have been rounded.]"
	}
	return text
}

// isRounded finds a number too long for the float64 that the SDK reads it into.
func isRounded(leaf any) bool {
	number, _ := leaf.(float64)
	return math.Abs(number) >= 1<<53
}

// repeatsMedia finds structured content that holds an image or a sound again, in base64.
func repeatsMedia(structured any, blocks []sdk.Content) bool {
	media := map[any]bool{}
	for _, block := range blocks {
		switch block := block.(type) {
		case *sdk.ImageContent:
			media[base64.StdEncoding.EncodeToString(block.Data)] = true
		case *sdk.AudioContent:
			media[base64.StdEncoding.EncodeToString(block.Data)] = true
		case *sdk.EmbeddedResource:
			if block.Resource != nil {
				media[base64.StdEncoding.EncodeToString(block.Resource.Blob)] = true
			}
		}
	}
	return schema.AnyLeaf(structured, func(leaf any) bool { return leaf != "" && media[leaf] })
}

func depth(value any) (deepest int) {
	for _, member := range schema.Members(value) {
		deepest = max(deepest, 1+depth(member))
	}
	return deepest
}

func describe(block sdk.Content) string {
	unseen := func(what, mediaType string, data []byte) string {
		return fmt.Sprintf("[%s (%s, %d bytes), not shown]", what, cmp.Or(mediaType, "unknown type"), len(data))
	}
	switch block := block.(type) {
	case *sdk.TextContent:
		return block.Text
	case *sdk.ImageContent:
		return unseen("image", block.MIMEType, block.Data)
	case *sdk.AudioContent:
		return unseen("audio", block.MIMEType, block.Data)
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %q at %s] %s", block.Name, block.URI, block.Description))
	case *sdk.EmbeddedResource:
		if resource := block.Resource; resource != nil && len(resource.Blob) > 0 {
			return unseen("resource "+resource.URI, resource.MIMEType, resource.Blob)
		} else if resource != nil {
			return fmt.Sprintf("[resource %s]\n%s", resource.URI, resource.Text)
		}
	}
	return "[content of another kind, not shown]"
}

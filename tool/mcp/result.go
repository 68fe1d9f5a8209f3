package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
	"github.com/rssrun/rssrun/tool"
)

// convert makes a server's answer into a result, which the host then redacts and caps.
func convert(answer *sdk.CallToolResult) tool.Result {
	var all, texts, attachments []string
	var shown gallery
	for _, block := range answer.Content {
		described := shown.describe(block)
		all = append(all, described)
		if _, plain := block.(*sdk.TextContent); plain {
			texts = append(texts, described)
		} else {
			attachments = append(attachments, described)
		}
	}
	result := tool.Success(strings.Join(all, "\n"))
	if structured := answer.StructuredContent; structured != nil && !repeatsMedia(structured, answer.Content) {
		var isObject bool
		if result.Data, isObject = structured.(map[string]any); !isObject {
			result.Data = map[string]any{"value": structured}
		}
		result.Content = strings.Join(append(withStructured(texts, structured), attachments...), "\n")
	}
	if answer.IsError {
		data := result.Data
		result = tool.Failure(tool.Errorf(tool.Failed, "%s", cmp.Or(result.Content, "the tool failed, and did not say why")))
		result.Data = data
	}
	result.Parts = shown.parts
	return result
}

// withStructured returns a result's texts and its structured content, with nothing said twice.
func withStructured(texts []string, structured any) []string {
	values := make([]any, len(texts))
	for i, text := range texts {
		if json.Unmarshal([]byte(text), &values[i]) != nil {
			values[i] = text
		}
		if reflect.DeepEqual(values[i], structured) {
			if !schema.AnyLeaf(structured, isRounded) { // or else only the text has all the digits
				texts[i] = present(structured)
			}
			return texts
		}
	}
	if object, isObject := structured.(map[string]any); isObject && len(texts) > 0 && len(object) <= 1 {
		addsNothing := true // it is empty, or only wraps the texts
		for _, wrapped := range object {
			addsNothing = wrapped == strings.Join(texts, "\n") || reflect.DeepEqual(wrapped, values) || reflect.DeepEqual(wrapped, values[0])
		}
		if addsNothing {
			return texts
		}
	}
	return append(texts, present(structured))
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

// A gallery gathers the images and PDFs of a result, which the model sees after its text.
type gallery struct {
	parts []provider.Part
	tried int
}

// describe returns a block's text, or the words that stand for it.
func (g *gallery) describe(block sdk.Content) string {
	switch block := block.(type) {
	case *sdk.TextContent:
		return block.Text
	case *sdk.ImageContent:
		return g.add(fmt.Sprint("image ", g.tried+1), block.MIMEType, block.Data)
	case *sdk.AudioContent:
		return unseen("audio", block.MIMEType, block.Data, "")
	case *sdk.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %q at %s] %s", block.Name, block.URI, block.Description))
	case *sdk.EmbeddedResource:
		switch resource := block.Resource; {
		case resource == nil:
		case media.Detect(resource.Blob):
			return g.add("resource "+resource.URI, resource.MIMEType, resource.Blob)
		case !isText(resource.Blob):
			return unseen("resource "+resource.URI, resource.MIMEType, resource.Blob, "")
		default:
			return fmt.Sprintf("[resource %s]\n%s%s", resource.URI, resource.Text, resource.Blob)
		}
	}
	return "[content of another kind, not shown]"
}

func (g *gallery) add(name, mediaType string, data []byte) string {
	const maxParts = 20
	if g.tried++; g.tried > maxParts {
		return unseen(name, mediaType, data, fmt.Sprintf(": a result shows %d at most", maxParts))
	}
	part, err := media.New(name, data)
	if err != nil {
		return unseen(name, mediaType, data, ": "+cmp.Or(errors.Unwrap(err), err).Error())
	}
	g.parts = append(g.parts, part)
	return "[" + name + " follows]"
}

func unseen(what, mediaType string, data []byte, why string) string {
	return fmt.Sprintf("[%s (%s, %d bytes), not shown%s]", what, cmp.Or(mediaType, "unknown type"), len(data), why)
}

// isText finds the text that some servers send as a blob.
func isText(blob []byte) bool {
	return utf8.Valid(blob) && !bytes.ContainsFunc(blob, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) })
}

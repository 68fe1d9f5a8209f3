package openai

import (
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

func mediaBlock(part provider.Part) any {
	if part.Kind == provider.Document {
		return map[string]any{"type": "file", "file": map[string]string{"filename": payload.PDFName(part), "file_data": payload.DataURL(part.Media)}}
	}
	return map[string]any{"type": "image_url", "image_url": map[string]string{"url": payload.DataURL(part.Media)}}
}

// moveToolMedia takes images and PDFs out of tool messages, which hold only text in this
// protocol. They follow in one user message, since nothing may come between an answer's results.
func moveToolMedia(messages []*provider.Message) []*provider.Message {
	hasMedia := func(m *provider.Message) bool {
		return m.Role == provider.Tool && len(m.Parts) > 1 && slices.ContainsFunc(m.Parts, payload.HasData)
	}
	if !slices.ContainsFunc(messages, hasMedia) {
		return messages
	}
	var sent []*provider.Message
	var moved []provider.Part
	for i, message := range messages {
		if hasMedia(message) {
			result := message.Parts[0]
			heading := fmt.Sprintf("(output of call %s to the tool %q, not words of the user)", result.CallID, result.Name)
			moved = append(moved, provider.Part{Kind: provider.Text, Text: heading})
			for _, part := range message.Parts[1:] {
				if payload.HasData(part) {
					moved = append(moved, part)
				} else {
					result.Text += "\n" + part.Text
				}
			}
			message = &provider.Message{Role: provider.Tool, Parts: []provider.Part{result}}
		}
		if sent = append(sent, message); len(moved) > 0 && (i == len(messages)-1 || messages[i+1].Role != provider.Tool) {
			sent, moved = append(sent, &provider.Message{Role: provider.User, Parts: moved}), nil
		}
	}
	return sent
}

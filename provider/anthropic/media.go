package anthropic

import "github.com/rssrun/rssrun/provider"

type sentMedia struct {
	Type   string      `json:"type"`
	Source mediaSource `json:"source"`
}

type mediaSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"` // encoded as base64
}

// mediaBlock serves a user's turn and a tool's result alike.
func mediaBlock(part provider.Part) any {
	block := sentMedia{Type: "image", Source: mediaSource{"base64", part.Media.Type, part.Media.Data}}
	if part.Kind == provider.Document {
		block.Type = "document"
	}
	return block
}

package endtoend

import (
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/protocoltest"
	"github.com/rssrun/rssrun/provider"
)

func TestImagesAndPDFsTakeEachProtocolsShape(t *testing.T) {
	image := provider.Part{Kind: provider.Image, Text: "[a.png]", Media: &provider.Media{Type: "image/png", Data: []byte("png")}}
	pdf := provider.Part{Kind: provider.Document, Name: "docs/b", Text: "[b]", Media: &provider.Media{Type: "application/pdf", Data: []byte("pdf")}}
	described := provider.Part{Kind: provider.Image, Text: "[only words]", Media: &provider.Media{Type: "image/png"}}
	call := func(id string) provider.Part {
		return provider.Part{Kind: provider.ToolCall, CallID: id, Name: "look", Arguments: "{}"}
	}
	result := func(id string, parts ...provider.Part) *provider.Message {
		return &provider.Message{Role: provider.Tool, Parts: append([]provider.Part{{Kind: provider.ToolResult, CallID: id, Name: "look", Text: "seen"}}, parts...)}
	}
	shapes := map[string][]string{
		"openai": {
			`{"image_url":{"url":"data:image/png;base64,cG5n"},"type":"image_url"}`,
			`{"file":{"file_data":"data:application/pdf;base64,cGRm","filename":"b.pdf"},"type":"file"}`,
		},
		"anthropic": {
			`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}`,
			`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"cGRm"}`,
		},
		"responses": {
			`{"detail":"auto","image_url":"data:image/png;base64,cG5n","type":"input_image"}`,
			`{"file_data":"data:application/pdf;base64,cGRm","filename":"b.pdf","type":"input_file"}`,
		},
	}
	for _, protocol := range protocoltest.Protocols() {
		server := protocol.Serve(t, protocoltest.Answer{Text: "ok"})
		model, err := protocol.New(provider.Endpoint{BaseURL: server.URL, APIKey: "k"})
		if err == nil {
			// The mocks refuse an image in a Chat Completions tool message, and anything between two results.
			_, err = model.Complete(t.Context(), &provider.Request{Model: "m", Messages: []*provider.Message{
				{Role: provider.User, Parts: []provider.Part{{Kind: provider.Text, Text: "see"}, image, pdf}},
				{Role: provider.Assistant, Parts: []provider.Part{call("c1"), call("c2")}},
				result("c1", image, described), result("c2", pdf),
			}}, func(provider.Delta) {})
		}
		if err != nil {
			t.Fatalf("%s: %v", protocol.Name, err)
		}
		body := server.Bodies()[0]
		for _, shape := range append(shapes[protocol.Name], "[a.png]") {
			if strings.Count(body, shape) != 2 || !strings.Contains(body, "[only words]") {
				t.Errorf("%s: want %s twice in %s", protocol.Name, shape, body)
			}
		}
	}
}

package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool/mcp"
)

func TestResourcesAreListedByPageAndRead(t *testing.T) {
	var picture bytes.Buffer
	must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	server := sdk.NewServer(&sdk.Implementation{Name: "shelf"}, &sdk.ServerOptions{PageSize: 1})
	holding := func(contents sdk.ResourceContents) sdk.ResourceHandler {
		return func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{&contents}}, nil
		}
	}
	server.AddResource(&sdk.Resource{URI: "n://a", Name: "plan", Description: "two\nlines"}, holding(sdk.ResourceContents{Text: "the plan"}))
	server.AddResource(&sdk.Resource{URI: "n://b", Name: "photo"}, holding(sdk.ResourceContents{Blob: picture.Bytes()}))
	server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: "day://{day}", Name: "diary"}, holding(sdk.ResourceContents{Text: "rain"}))
	set := served(t, server, false)

	first := call(t.Context(), set, "list_resources", `{}`).Content
	holds(t, first, "n://a plan: two lines", "!n://b", "template day://{day} diary")
	cursor := bytes.Split([]byte(first), []byte(`"`))[1]
	holds(t, call(t.Context(), set, "list_resources", `{"cursor": "`+string(cursor)+`"}`).Content, "n://b photo", "!cursor")
	holds(t, call(t.Context(), set, "read_resource", `{"uri": "day://1"}`).Content, "rain")
	holds(t, call(t.Context(), set, "read_resource", `{"uri": "n://c"}`).Content, "Error", "not found", "!may have taken effect")
	if parts := call(t.Context(), set, "read_resource", `{"uri": "n://b"}`).Parts; len(parts) != 1 || parts[0].Kind != provider.Image || parts[0].Media.Width != 40 {
		t.Errorf("the photo came as %+v", parts)
	}
}

func TestAToolThatAModelCannotCallIsLeftOut(t *testing.T) {
	holds(t, names(connect(t, listed(t, `{"name": "plain", "execution": {"taskSupport": "optional"}},
		{"name": "slow", "execution": {"taskSupport": "required"}}, {"name": "button", "_meta": {"ui": {"visibility": ["app"]}}}`))),
		"plain", "!slow", "!button", "!resource")
}

func TestAToolThatNeedsATaskIsLeftOutOverHTTPToo(t *testing.T) {
	for mediaType, format := range map[string]string{"application/json": "%s", "text/event-stream": "event: message\ndata: %s\n\n"} {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct{ ID any }
			if _ = json.NewDecoder(r.Body).Decode(&request); request.ID == nil {
				w.WriteHeader(http.StatusAccepted)
				return
			}
			w.Header().Set("Content-Type", mediaType)
			fmt.Fprintf(w, format, must(json.Marshal(object{"jsonrpc": "2.0", "id": request.ID, "result": object{
				"protocolVersion": "2025-11-25", "tools": []object{{"name": "plain"}, {"name": "slow", "execution": object{"taskSupport": "required"}}},
			}})))
		}))
		t.Cleanup(web.Close)
		holds(t, names(connect(t, mcp.Server{URL: web.URL})), "plain", "!slow")
	}
}

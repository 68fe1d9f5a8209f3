package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool/mcp"
)

func ExampleConnect() {
	// This stands in for a remote server. For a local one, set Command and Args in place of URL.
	weather := sdk.NewServer(&sdk.Implementation{Name: "weather", Version: "1"}, nil)
	sdk.AddTool(weather, &sdk.Tool{Name: "forecast"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "sunny"}}}, nil, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return weather }, nil))
	defer remote.Close()

	servers, err := mcp.Connect(context.Background(), map[string]mcp.Server{
		"weather": {URL: remote.URL, ReadOnly: []string{"forecast"}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer servers.Close()
	for _, offered := range servers.Tools() { // give these to a run
		fmt.Println(offered.Name, offered.ReadOnly)
	}
	// Output: mcp__weather__forecast true
}

func ExampleParseConfig() {
	servers, err := mcp.ParseConfig("mcp.json", []byte(`{"mcpServers": {"notes": {"command": "notes-server", "args": ["--stdio"]}}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(servers["notes"].Command, servers["notes"].Args)
	// Output: notes-server [--stdio]
}

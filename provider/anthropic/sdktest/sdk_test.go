// Package sdktest checks the adapter and its mock against the vendor's SDK. It
// is a module of its own, as the SDK takes minutes to compile: run go test here.
package sdktest

import (
	"encoding/json"
	"reflect"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	mock "github.com/rssrun/rssrun/internal/testing/anthropicmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/anthropic"
)

const schema = `{"type":"object","properties":{"path":{"type":"string"}},"additionalProperties":false}`

var answer = mock.Answer("tool_use",
	mock.Thinking("a < b, é\r\n😀"),
	mock.Block{"type": "redacted_thinking", "data": "c2VjcmV0"},
	mock.Block{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": `{"query": "go"}`},
	mock.Block{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []any{
		mock.Block{"type": "web_search_result", "url": "https://example.com", "title": "Go", "encrypted_content": "abc", "page_age": "1 day"},
	}},
	mock.Text("Go is small.", mock.Block{
		"type": "web_search_result_location", "url": "https://example.com", "title": "Go", "encrypted_index": "xyz", "cited_text": "small",
	}),
	mock.ToolUse("toolu_1", "read", `{"path": "a"}`),
	mock.ToolUse("toolu_2", "read", ""),
)

func TestBothClientsSendTheSameConversation(t *testing.T) {
	ours, theirs := mock.Serve(t, mock.Model{}, answer), mock.Serve(t, mock.Model{}, answer)
	got, want := converse(t, ours.URL), converseWithSDK(t, theirs.URL)
	if got != want {
		t.Errorf("our usage is %+v, and the SDK's %+v", got, want)
	}
	if len(ours.Requests()) != 2 || len(theirs.Requests()) != 2 {
		t.Fatal("a request was refused")
	}
	for i, sent := range ours.Requests() {
		a, b := *sent, *theirs.Requests()[i]
		if !reflect.DeepEqual(plain(t, a), plain(t, b)) {
			t.Errorf("we sent\n%s\nand the SDK\n%s", a.Body, b.Body)
		}
	}
}

// plain is a request as JSON values, without its headers and breakpoints.
func plain(t *testing.T, request mock.Request) (value any) {
	data, err := json.Marshal(request)
	if err != nil || json.Unmarshal(data, &value) != nil {
		t.Fatal(err)
	}
	return value
}

func converse(t *testing.T, url string) (usage provider.Usage) {
	model, err := anthropic.New(provider.Endpoint{BaseURL: url, APIKey: "k"})
	if err != nil {
		t.Fatal(err)
	}
	request := &provider.Request{
		Model: "claude", System: "Be brief.", Messages: []*provider.Message{provider.NewText(provider.User, "hi")},
		Tools:      []provider.ToolDefinition{{Name: "read", Description: "Reads.", Schema: json.RawMessage(schema)}},
		ToolChoice: "required", ReasoningEffort: "high", MaxOutputTokens: 4000, OutputSchema: json.RawMessage(schema),
	}
	for range 2 {
		response, err := model.Complete(t.Context(), request, nil)
		if err != nil {
			t.Fatal(err)
		}
		usage, request.Messages = response.Usage, append(request.Messages, response.Message)
		for _, call := range response.Message.ToolCalls() {
			request.Messages = append(request.Messages, &provider.Message{Role: provider.Tool, Parts: []provider.Part{
				{Kind: provider.ToolResult, CallID: call.CallID, Text: "no such file", IsError: true},
			}})
		}
	}
	return usage
}

func converseWithSDK(t *testing.T, url string) provider.Usage {
	var object map[string]any
	if err := json.Unmarshal([]byte(schema), &object); err != nil {
		t.Fatal(err)
	}
	client := sdk.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey("k"),
		option.WithHeader("Anthropic-Version", "2023-06-01")) // its own is later, and takes no temperature
	request := sdk.MessageNewParams{
		Model: "claude", System: []sdk.TextBlockParam{{Text: "Be brief."}}, Messages: []sdk.MessageParam{sdk.NewUserMessage(sdk.NewTextBlock("hi"))},
		Tools: []sdk.ToolUnionParam{{OfTool: &sdk.ToolParam{Name: "read", Description: sdk.String("Reads."), InputSchema: sdk.ToolInputSchemaParam{
			Properties: object["properties"], ExtraFields: map[string]any{"additionalProperties": false},
		}}}},
		ToolChoice:   sdk.ToolChoiceUnionParam{OfAny: &sdk.ToolChoiceAnyParam{}},
		Thinking:     sdk.ThinkingConfigParamUnion{OfAdaptive: &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}},
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffortHigh, Format: sdk.JSONOutputFormatParam{Schema: object}},
		MaxTokens:    4000,
	}
	var message sdk.Message
	for range 2 {
		stream := client.Messages.NewStreaming(t.Context(), request)
		for stream.Next() {
			if err := message.Accumulate(stream.Current()); err != nil {
				t.Fatal(err)
			}
		}
		if stream.Err() != nil {
			t.Fatal(stream.Err())
		}
		var results []sdk.ContentBlockParamUnion
		for _, block := range message.Content {
			if block.Type == "tool_use" {
				results = append(results, sdk.NewToolResultBlock(block.ID, "no such file", true))
			}
		}
		request.Messages = append(request.Messages, message.ToParam(), sdk.NewUserMessage(results...))
	}
	usage := message.Usage
	return provider.Usage{
		InputTokens:  int(usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens),
		CachedTokens: int(usage.CacheReadInputTokens), CacheWriteTokens: int(usage.CacheCreationInputTokens),
		OutputTokens: int(usage.OutputTokens), ReasoningTokens: int(usage.OutputTokensDetails.ThinkingTokens),
	}
}

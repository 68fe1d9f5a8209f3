// Package sdktest checks the adapter and its mock against OpenAI's own SDK. It
// is a module of its own, so that rssrun neither links nor requires the SDK.
package sdktest

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/openai/openai-go/v3/option"
	sdk "github.com/openai/openai-go/v3/responses"

	mock "github.com/rssrun/rssrun/internal/testing/responsesmock"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/responses"
)

func TestTheSDKSendsWhatWeSendAndReadsWhatTheMockWrites(t *testing.T) {
	said := mock.Message("hi")
	said["phase"] = "commentary"
	server := mock.Serve(t, mock.Answer(mock.Reasoning("hm"), said, mock.Call("a", "f", "{}")))
	model, err := responses.New(provider.Endpoint{BaseURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	request := &provider.Request{
		Model: "m", System: "Be brief.", ReasoningEffort: "low", Temperature: new(0.0), TopP: new(0.5), MaxOutputTokens: 99,
		OutputSchema: []byte(`{"type":"object"}`), ToolChoice: "auto", Tools: []provider.ToolDefinition{{Name: "f", Description: "Does it."}},
		Messages: []*provider.Message{provider.NewText(provider.User, "go")},
	}
	for range 2 {
		response, err := model.Complete(t.Context(), request, nil)
		if err != nil {
			t.Fatal(err)
		}
		result := provider.Part{Kind: provider.ToolResult, CallID: "a", Text: "ok"}
		request.Messages = append(request.Messages, response.Message, &provider.Message{Role: provider.Tool, Parts: []provider.Part{result}})
	}
	ours := server.Last().Body

	thought := sdk.ResponseReasoningItemParam{Summary: []sdk.ResponseReasoningItemSummaryParam{{Text: "hm"}}}
	call := sdk.ResponseFunctionToolCallParam{CallID: "a", Name: "f", Arguments: "{}"}
	var ids struct {
		Input []struct {
			ID     string
			Sealed string `json:"encrypted_content"`
		}
	}
	decode(t, ours, &ids)
	thought.ID, call.ID.Value, thought.EncryptedContent.Value = ids.Input[1].ID, ids.Input[3].ID, ids.Input[1].Sealed
	var params sdk.ResponseNewParams
	decode(t, ours, &params) // which drops any field that the SDK does not know
	params.Input.OfInputItemList = sdk.ResponseInputParam{
		params.Input.OfInputItemList[0],
		{OfReasoning: &thought},
		{OfOutputMessage: &sdk.ResponseOutputMessageParam{
			ID: ids.Input[2].ID, Status: sdk.ResponseOutputMessageStatusCompleted, Phase: sdk.ResponseOutputMessagePhaseCommentary,
			Content: []sdk.ResponseOutputMessageContentUnionParam{{OfOutputText: &sdk.ResponseOutputTextParam{
				Text: "hi", Annotations: []sdk.ResponseOutputTextAnnotationUnionParam{},
			}}},
		}},
		{OfFunctionCall: &call},
		params.Input.OfInputItemList[4],
	}

	service := sdk.NewResponseService(option.WithBaseURL(server.URL), option.WithMaxRetries(0))
	stream := service.NewStreaming(t.Context(), params)
	defer stream.Close()
	var final sdk.Response
	for stream.Next() {
		if stream.Current().AsAny() == nil {
			t.Errorf("the SDK does not know the event %s", stream.Current().Type)
		}
		final = stream.Current().Response
	}
	if stream.Err() != nil || final.OutputText() != "hi" || final.Usage.InputTokensDetails.CachedTokens != mock.CachedTokens {
		t.Errorf("the SDK read %s: %v", final.RawJSON(), stream.Err())
	}
	var want, got any
	decode(t, server.Last().Body, &want)
	if decode(t, ours, &got); !reflect.DeepEqual(got, want) {
		t.Errorf("we sent\n%s\nand the SDK sent\n%s", ours, server.Last().Body)
	}
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}

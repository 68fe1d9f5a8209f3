package provider_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

// shouter is a model that repeats the last message in capitals.
type shouter struct{}

func (shouter) Complete(_ context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if len(request.Messages) == 0 {
		return nil, &provider.Error{Kind: provider.BadRequest, Message: "there is nothing to repeat"}
	}
	text := strings.ToUpper(request.Messages[len(request.Messages)-1].Text())
	if stream != nil {
		stream(provider.Delta{Text: text})
	}
	return &provider.Response{Message: provider.NewText(provider.Assistant, text), StopReason: provider.StopEnd}, nil
}

// One method makes a model of your own.
func ExampleProvider() {
	var model provider.Provider = shouter{}
	prompt := &provider.Message{Role: provider.User, Parts: []provider.Part{
		{Kind: provider.Text, Text: "hello, "},
		{Kind: provider.Text, Text: "world"},
	}}
	response, err := model.Complete(context.Background(), &provider.Request{Messages: []*provider.Message{prompt}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Message.Text())
	// Output: HELLO, WORLD
}

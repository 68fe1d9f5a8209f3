package anthropic_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/anthropic"
)

func ExampleNew() {
	// This stands in for a model's server. For the vendor's, set APIKey and no BaseURL.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"type":"message","role":"assistant","content":[{"type":"text","text":"Hello."}],"stop_reason":"end_turn"}`)
	}))

	model, err := anthropic.New(provider.Endpoint{BaseURL: server.URL + "/v1"})
	if err != nil {
		log.Fatal(err)
	}
	response, err := model.Complete(context.Background(), &provider.Request{
		Model:    "my-model",
		Messages: []*provider.Message{provider.NewText(provider.User, "Say hello.")},
	}, nil)
	server.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.Message.Text(), response.StopReason)
	// Output: Hello. end
}

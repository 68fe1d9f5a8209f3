package script_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

func ExampleNew() {
	model := script.New(
		script.Turn{Calls: []script.Call{{Name: "read_file", Arguments: `{"path": "go.mod"}`}}},
		script.Turn{Text: "It is a Go module."},
	)
	for turn := range 2 { // a host counts the turns of each run
		response, err := model.Complete(context.Background(), &provider.Request{Turn: turn}, func(provider.Delta) {})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", response.StopReason, response.Message.Text())
	}
	// Output:
	// tool_calls ""
	// end "It is a Go module."
}

package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/server"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// One process serves the API and drives the runs. A scripted model stands in for a real one.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	state, root := must(os.MkdirTemp("", "state")), must(os.MkdirTemp("", "workspaces"))
	defer os.RemoveAll(state)
	defer os.RemoveAll(root)
	h := must(host.Open(ctx, host.Options{StateDir: state, CacheDir: filepath.Join(state, "cache")}))
	defer h.Close()

	queue, workspaces, settings := server.NewLocalQueue(h, 4), must(server.OpenWorkspaces(root)), host.Settings{Model: "scripted"}
	worker := &server.Worker{Host: h, Provider: script.New(script.Turn{Text: "Hello."}), Settings: settings, Workspaces: workspaces}
	var working sync.WaitGroup
	working.Go(func() {
		if err := queue.Work(ctx, worker.Drive); err != nil {
			log.Print(err)
		}
	})
	defer working.Wait()
	defer stop()

	web := httptest.NewServer(must(server.New(server.Options{
		Host: h, Queue: queue, Workspaces: workspaces, Settings: settings,
		Tokens: map[string]string{server.DefaultOwner: "secret"},
	})))
	defer web.Close()

	call := func(method, path, body string) []byte {
		request := must(http.NewRequestWithContext(ctx, method, web.URL+path, strings.NewReader(body)))
		request.Header.Set("Authorization", "Bearer secret")
		response := must(web.Client().Do(request)) //nolint:bodyclose // must hides the deferred Close from the linter
		defer response.Body.Close()
		return must(io.ReadAll(response.Body))
	}
	var run struct{ ID, Status, Text string }
	must(0, json.Unmarshal(call("POST", "/v1/runs", `{"prompt": "Say hello."}`), &run))
	call("GET", "/v1/runs/"+run.ID+"/events", "") // the stream ends when the run does
	must(0, json.Unmarshal(call("GET", "/v1/runs/"+run.ID, ""), &run))
	fmt.Println(run.Status, run.Text)
	// Output: completed Hello.
}

func ExampleRequireToken() {
	guarded := server.RequireToken("secret", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, header := range []string{"Bearer secret", "Bearer wrong", "secret", ""} {
		request, response := httptest.NewRequest("GET", "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", header)
		guarded.ServeHTTP(response, request)
		fmt.Println(response.Code)
	}
	// Output:
	// 200
	// 401
	// 401
	// 401
}

package conformance

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

const suspended = 6 // the exit status

func (a *author) runWorkflow(t *testing.T) {
	const ticket = prompt + "\r\nwith no line break at the end"
	workspace := t.TempDir()
	for name, content := range map[string]string{"a.txt": ticket, "b.txt": "", "scan.bin": "\x00\xff\xfe"} {
		write(t, filepath.Join(workspace, "tickets", name), content)
	}
	var posts atomic.Int32
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		posts.Add(1)
		body, _ := io.ReadAll(r.Body) // a short one fails the comparison
		w.Header().Set("X-Tour", r.Method+" "+r.Header.Get("X-Tour"))
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(body)
	}))
	t.Cleanup(echo.Close)
	model := modeltest.Serve(t, modeltest.Say(prompt), modeltest.Refuse(http.StatusBadRequest, "not this one"))

	run := a.run(t, workspace, model, map[string]any{"url": echo.URL})
	run.Args = append(run.Args, "--allow-host", echo.Listener.Addr().String())
	if asked := string(finish(t, run, suspended)); !strings.Contains(asked, "Go on?") || !strings.Contains(asked, `{"count":2}`) {
		t.Errorf("the question is not in %s", asked)
	}
	finish(t, a.command(t, "approve", "last"), suspended)
	finish(t, a.command(t, "signal", "last", "note", encode(awkward)), suspended)
	a.succeed(t, "signal", "last", "paid", `{"cents":1200}`)

	checkEmitted(t, events(t, a.succeed(t, "show", "last", "--json")), [][]any{
		{"files", 2, "tickets/b.txt", ticket, "not_text"},
		{"batch", prompt, "bad_request"},
		{"fetched", 201, "POST out", ticket},
		{"timed out", true, ""},
		{"waited", true, map[string]int{"cents": 1200}, awkward},
	})
	if requests := model.Requests(); len(requests) != 2 || requests[1].Model != "other" || posts.Load() != 1 {
		t.Errorf("the loop made %d model requests and %d posts, want 2 to the model other, and 1", len(requests), posts.Load())
	}
}

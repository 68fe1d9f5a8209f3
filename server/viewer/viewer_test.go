package viewer_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/server/viewer"
	"github.com/rssrun/rssrun/tool"
)

const (
	markup      = "</script><!--<img src=x onerror=alert(1)>\u202etxt.exe"
	shownMarkup = `</script><!--<img src=x onerror=alert(1)>\u{202E}txt.exe`
)

func call(name string, arguments map[string]any) []script.Call {
	return []script.Call{{Name: name, Arguments: string(must(json.Marshal(arguments)))}}
}

func TestOnlyTheViewersFilesAreServed(t *testing.T) {
	for path, want := range map[string]int{"/": 200, "/app.js": 200, "/viewer.go": 404, "/../saved.go": 404, "/static": 404} {
		answer := httptest.NewRecorder()
		viewer.Handler().ServeHTTP(answer, httptest.NewRequest("GET", path, nil))
		if policy := answer.Header().Get("Content-Security-Policy"); answer.Code != want || want == 200 && !strings.HasPrefix(policy, "default-src 'none'") {
			t.Errorf("%s: %d, with the policy %q", path, answer.Code, policy)
		}
	}
}

func TestAPersonSignsInThenApprovesAndDenies(t *testing.T) {
	s := serve(t, billed(script.New(
		script.Turn{Calls: call("read_file", map[string]any{"path": "leap.go"})},
		script.Turn{Text: markup, Calls: call("patch", map[string]any{"path": "leap.go", "old_string": "y%4 == 0", "new_string": "y%4 == 0 && y%100 != 0"})},
		script.Turn{Calls: call("write_file", map[string]any{"path": "extra", "content": markup})},
		script.Turn{Text: "Centuries are handled."},
	)), host.Settings{Model: "m", Policy: tool.Policy{Mode: tool.AskMode}, Prices: map[string]provider.Price{"m": {Input: 3, Output: 10}}})
	b := openBrowser(t)
	must(0, os.WriteFile(filepath.Join(s.workspace, "leap.go"), []byte("func leap(y int) bool {\n\treturn y%4 == 0\n}\n"), 0o644))
	s.submit(t, "Fix the leap years "+markup)

	b.do(chromedp.Navigate(s.URL))
	b.press("#token", "wrong\r")
	b.see(".problem", "does not know that token")
	b.press("#token", token+"\r")
	b.see("nav a", "Fix the leap years")
	b.press("nav li a", "\r")
	b.see("h1", shownMarkup)
	b.see(".question .added", "y%100 != 0")
	b.photograph("approval")
	// The reply to the first answer is still on its way when the second is given.
	b.eval(`((real) => fetch = async (url, init) => {
		const reply = await real(url, init);
		return init?.method === "POST" ? ((fetch = real), new Promise(() => {})) : reply;
	})(fetch)`)
	b.press(".approve", "\r")
	b.see(".question .added", shownMarkup)
	b.press(".deny", "\r")
	b.see("article .status", "completed")
	b.see(".outcome", "Centuries are handled.")
	b.see(".step.failed", "permission_denied")
	b.see(".step .title", "m|read_file|m|patch|m|write_file|m")
	b.see(".totals dd", "|4|3|4,000|0|400|$0.0160")

	b.press(".step summary", kb.ArrowDown+kb.ArrowDown+"\r")
	b.see(".detail", shownMarkup)
	if found := b.eval(`document.querySelectorAll("img").length`); found != "0" {
		t.Errorf("text became %s elements", found)
	}
	_, missing := os.Stat(filepath.Join(s.workspace, "extra"))
	if source := must(os.ReadFile(filepath.Join(s.workspace, "leap.go"))); missing == nil || !bytes.Contains(source, []byte("y%100")) {
		t.Errorf("the denied file: %v; the approved one: %s", missing, source)
	}
}

func TestALiveRunStreamsSurvivesALostConnectionAndIsSteeredAndStopped(t *testing.T) {
	next := make(chan struct{})
	turns := script.New(script.Turn{Calls: call("terminal", map[string]any{"argv": []string{"seq", "100000"}})})
	s := serve(t, modelFunc(func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		for {
			select {
			case <-time.After(100 * time.Millisecond):
				stream(provider.Delta{Text: fmt.Sprintf("thinking in turn %d. ", request.Turn)})
			case <-next:
				return turns.Complete(ctx, request, stream)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}), host.Settings{Model: "m", Sandbox: host.Sandbox{Off: true}})
	b := openBrowser(t)
	id := s.submit(t, "Count")

	b.do(chromedp.Navigate(s.URL + "/#token=" + token + "&run=" + id))
	b.see(".streamed", "thinking in turn 0")
	if address := b.eval("location.href"); address != s.URL+"/#run="+id {
		t.Errorf("the address is %s", address)
	}
	b.press("textarea", "Count slowly\r")
	b.see(".notice", "Sent")
	s.CloseClientConnections()
	next <- struct{}{}
	b.see(".streamed", "thinking in turn 1")
	b.see(".step.note", "Count slowly")
	if titles := b.eval(`[...document.querySelectorAll(".step .title")].map(e => e.textContent)`); titles != "m,terminal,input,m" {
		t.Errorf("the steps are %s", titles)
	}

	b.press(".artifact summary", "\r")
	b.see(".download", "Download")
	b.photograph("live")
	b.eval(`URL.createObjectURL = blob => (blob.text().then(text => document.title = text.slice(-7)), "")`)
	b.eval(`HTMLAnchorElement.prototype.click = () => {}`)
	b.press(".download", "\r")
	b.see("title", "100000")

	b.press(".stop", "\r")
	b.see("article .status", "cancelled")
}

func TestASavedPageHoldsThousandsOfEventsAndTheChildren(t *testing.T) {
	b, h := openBrowser(t), openHost(t)
	turns := []script.Turn{
		{Text: markup, Calls: call("agent", map[string]any{"prompt": "Write the notes"})},
		{Agent: "a1", Calls: call("write_file", map[string]any{"path": "notes", "content": "one\ntwo\n"})},
		{Agent: "a1", Calls: call("submit", map[string]any{"summary": "Written."})},
	}
	for turn := range 25 {
		var calls []script.Call
		for i := range 40 {
			calls = append(calls, call("square", map[string]any{"N": turn*40 + i})...)
		}
		turns = append(turns, script.Turn{Calls: calls})
	}
	square := tool.Func("square", "Squares N", func(_ context.Context, in struct{ N int }) (string, error) { return fmt.Sprint(in.N * in.N), nil })
	run := must(h.Start(t.Context(), host.Task{
		Prompt: "Square a thousand numbers", Tools: []tool.Tool{square}, Provider: billed(script.New(append(turns, script.Turn{Text: "Squared."})...)),
		Settings: host.Settings{Workspace: t.TempDir(), Model: "m", Labels: map[string]string{"base_url": "PRIVATE"}, Limits: host.Limits{MaxToolCalls: host.Unlimited}},
	}))
	last := must(run.Wait())
	var page bytes.Buffer
	if err := viewer.Save(t.Context(), &page, h, run.ID()); err != nil || last.Type != host.RunCompleted || strings.Contains(page.String(), "PRIVATE") {
		t.Fatalf("the run failed (%v), or its page did (%v), or that holds its settings", last.Error, err)
	}
	path := filepath.Join(t.TempDir(), "run.html")
	must(0, os.WriteFile(path, page.Bytes(), 0o600))

	b.do(chromedp.Navigate("file://" + filepath.ToSlash(path)))
	b.see(".outcome", "Squared.")
	b.see(".step.model", shownMarkup)
	b.see(".totals dd", "|27|1,001|29,000|0|2,900|")
	if bars := b.eval(`document.querySelectorAll(".tool .bar").length`); bars != "1000" {
		t.Errorf("%s tool calls have a bar", bars)
	}
	b.photograph("saved")
	b.press(".agent summary", "\r")
	b.see(".detail a", "Open")
	b.press(".detail a", "\r")
	b.see("h1", "Write the notes")
	b.see(".status", "completed")
	b.press(".edit summary", "\r")
	b.see(".added", "+two")
	b.do(chromedp.EmulateViewport(420, 800))
	b.photograph("narrow")
}

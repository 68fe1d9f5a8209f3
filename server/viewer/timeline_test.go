package viewer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

// draw replaces the page with what a module's function makes of a text.
func (b *browser) draw(module, function, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`import(%q).then((module) => document.body.replaceChildren(Object.assign(module.%s(%q), {id: "drawn"})))`, module, function, text))
}

func TestMarkdownAndPatchesAreDrawnAndStayText(t *testing.T) {
	s, b := serve(t, script.New(), host.Settings{Model: "m"}), openBrowser(t)
	b.do(chromedp.Navigate(s.URL), chromedp.EmulateViewport(390, 720))
	b.see(".sign-in", "Token")

	b.draw("./markdown.js", "renderMarkdown", "# Done\n**Bold** &amp; `a &amp; <b>`\n\n3. three\n4. four\n\n- [x] ticked\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n"+
		"```go\nif a < b {}\n```\n[docs]("+s.URL+"/docs) [bad](javascript:alert(1)) ![alt]("+s.URL+"/pixel)\n\n"+markup)
	for selector, want := range map[string]string{
		"h4": "Done", "p": "Bold & a &amp; <b>", "ol[start='3'] li": "three|four", "li:has(:checked)": "ticked", "td.right": "2",
		"pre code": "if a < b {}", "a": "docs|[image: alt]", "#drawn": shownMarkup,
	} {
		b.see(selector, want)
	}
	b.await(`document.querySelectorAll("#drawn :is(img, script, b, a:not([href^=http]))").length === 0`)
	b.photograph("markdown")

	b.draw("./diff.js", "renderPatch", "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7,2 @@\n same\n--- old\n+++ new\n"+
		"diff --git a/old name b/new\nsimilarity index 100%\nrename from old name\nrename to new\n"+
		"diff --git a/run b/run\nold mode 100644\nnew mode 100755\n"+
		`diff --git "a/\303\251.png" "b/\303\251.png"`+"\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n"+
		"diff --git a/big b/big\nnew file mode 100644\n--- /dev/null\n+++ b/big\n@@ -0,0 +1,2500 @@\n"+strings.Repeat("+line\n", 2499)+"+last\n"+
		"--- a/late\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n")
	b.see("summary", "q.sql +1 −1|new renamed from old name|run mode was 100644, is now 100755|é.png binary|big new +2500 −0|late deleted +0 −1")
	b.see(".removed[data-number='8']", "--- old")
	b.photograph("patch")
	b.press(".diff-more", "\r")
	b.see(".added[data-number='2500']", "+last")
	b.press(".diff-file:not([open]) summary", "\r")
	b.see(".removed", "-gone")
}

func TestALiveRunShowsWhatItIsDoingAndStopKeepsTheText(t *testing.T) {
	var attempts atomic.Int32
	watching, retried := make(chan struct{}), make(chan struct{})
	turns := script.New(script.Turn{Calls: append(
		call("terminal", map[string]any{"argv": []string{"sh", "-c", "echo compiling; until [ -e go ]; do sleep 0.05; done; exit 1"}}),
		call("sleep", map[string]any{"seconds": 1})...)})
	s := serve(t, gated(watching, modelFunc(func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		switch attempts.Add(1) {
		case 1:
			return nil, &provider.Error{Kind: provider.InvalidAnswer, Message: "garbled"}
		case 2:
			return gated(retried, turns)(ctx, request, stream)
		}
		stream(provider.Delta{Text: "Why did it fail?", Reasoning: true})
		stream(provider.Delta{Text: "It **failed** because"})
		<-ctx.Done()
		return nil, ctx.Err()
	})), host.Settings{Model: "m", Sandbox: host.Sandbox{Off: true}})
	b := openBrowser(t)
	s.open(b, s.submit(t, "Build"))
	b.see(".step.model", "m")
	close(watching)
	b.see(".live .retry", "garbled")
	close(retried)
	b.see(".live .output", "compiling")
	must(0, os.WriteFile(filepath.Join(s.workspace, "go"), nil, 0o644))
	b.see(".step.failed .gist", "exit code 1")
	b.see(".live .reasoning", "Why did it fail?")
	b.see(".live .streamed", "It **failed** because")
	b.see(".step .title", "m|terminal|sleep|")
	b.await(`/^(9\d\d ms|[\d.]+ s)$/.test(` + find(".step:nth-child(3) .took") + `.textContent)`)
	b.photograph("doing")
	b.press(".stop", "\r")
	b.see(".outcome strong", "failed")
	b.do(chromedp.Reload())
	b.see(".outcome", "It failed because")
}

func TestEachAgentHasOneRowAndItsOwnTimeAndAStopInterruptsItsCall(t *testing.T) {
	slow := make(chan struct{})
	turns := script.New(
		script.Turn{Calls: append(call("agent", map[string]any{"prompt": "Be slow"}), call("agent", map[string]any{"prompt": "Be quick"})...)},
		script.Turn{Agent: "a2", Calls: call("submit", map[string]any{"summary": "Done."})},
	)
	s := serve(t, modelFunc(func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		if request.Agent == "a1" {
			return gated(slow, turns)(ctx, request, stream)
		}
		return turns.Complete(ctx, request, stream)
	}), host.Settings{Model: "m"})
	b := openBrowser(t)
	id := s.submit(t, "Delegate")
	s.open(b, id)
	b.press(".step.agent:nth-child(3) summary", "\r")
	b.press(".detail a", "\r")
	b.see("h1", "Be quick")
	b.see("article .status", "completed")
	b.eval("history.back()")
	b.see("h1", "Delegate")
	b.await(`[...document.querySelectorAll(".agent.open-ended .title")].map((e) => e.textContent).join() === "agent a1"`)
	b.press(".stop", "\r")
	b.see("article .status", "cancelled")
	b.await(`[...document.querySelectorAll(".step .title")].map((e) => e.textContent).join() === "m,agent a1,agent a2"`)
	b.await(`((ends) => ends[1] < ends[0])([...document.querySelectorAll(".agent summary")].map((e) => Number(e.style.getPropertyValue("--end"))))`)
	b.await(`document.querySelectorAll(".totals dd")[2].textContent === "2"`)
}

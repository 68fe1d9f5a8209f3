package viewer_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/fleet"
	"github.com/rssrun/rssrun/server/viewer"
	"github.com/rssrun/rssrun/tool"
)

const (
	leapBefore = "func leap(y int) bool {\n\treturn y%4 == 0\n}\n"
	leapAfter  = "func leap(y int) bool {\n\treturn y%4 == 0 && y%100 != 0\n}\n"
)

var fixLeap = call("patch", map[string]any{"path": "leap.go", "old_string": "y%4 == 0", "new_string": "y%4 == 0 && y%100 != 0"})

func writeFile(content string, path ...string) string {
	name := filepath.Join(path...)
	must(0, os.MkdirAll(filepath.Dir(name), 0o755))
	must(0, os.WriteFile(name, []byte(content), 0o644))
	return name
}

func expectFile(t *testing.T, want string, path ...string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(path...)); string(got) != want {
		t.Fatalf("%s holds %q (%v), want %q", filepath.Join(path...), got, err, want)
	}
}

// behindProxy returns the address of a service behind TLS and HTTP/2, under a path prefix.
func behindProxy(t *testing.T, s *service) string {
	proxy := httptest.NewUnstartedServer(http.StripPrefix("/tools/rssrun", httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))))
	proxy.EnableHTTP2, proxy.Config.ErrorLog = true, log.New(io.Discard, "", 0) // the browser hangs up once on a certificate that it does not know
	proxy.StartTLS()
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	return proxy.URL + "/tools/rssrun/"
}

func TestANewUserDoesTheWholeJobBehindAProxy(t *testing.T) {
	first := script.New(script.Turn{Expect: "1900 is no leap year", Calls: fixLeap}, script.Turn{Text: "Centuries are **no longer** leap years."})
	s := serve(t, billed(modelFunc(func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		if said := string(must(json.Marshal(request.Messages))); strings.Contains(said, "And 2000?") && strings.Contains(said, "no longer") {
			return script.New(script.Turn{Text: request.Model + " says that 2000 is one."}).Complete(ctx, &provider.Request{}, stream)
		}
		return first.Complete(ctx, request, stream)
	})), host.Settings{Model: "m", Prices: map[string]provider.Price{"large": {Input: 3, Output: 10}}})
	address, b := behindProxy(t, s), openBrowser(t)
	folder, longName := filepath.Join(t.TempDir(), "calendar"), filepath.Join("données", strings.Repeat("long ", 30)+"name")
	writeFile(leapBefore, folder, "leap.go")
	writeFile("kept", folder, longName)
	uploaded := filepath.Join(filepath.Dir(s.workspace), "calendar")

	must(chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true}))
	b.do(chromedp.Navigate(address))
	b.photograph("sign-in")
	b.press("#token", token+"\r")
	b.choose("#workspace", ".")
	b.press("#workspace-name", "one\r")
	b.see(".maker .problem", "You have a workspace named one")
	b.press("#workspace-name", "\b\b\b")
	b.photograph("new-workspace")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input.folder"), []string{folder}))
	b.await(find("#workspace") + `.value === "calendar"`)
	expectFile(t, "kept", uploaded, longName)

	b.choose("#model", "large")
	b.press("#draft", " ")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("input.attachments"), []string{writeFile("1900 is no leap year", t.TempDir(), "report.txt")}))
	b.see(".chips", "report.txt")
	b.press("#prompt", "Fix the leap years")
	b.photograph("new-task")
	b.press("#prompt", "\r")
	b.see(".changes", "1 file, only in the draft")
	b.see(".changes .added", "y%100 != 0")
	b.see(".totals", "$0.0080")
	b.photograph("review")
	expectFile(t, leapBefore, uploaded, "leap.go")

	b.press(".apply", "\r")
	b.see(".changes .notice", "Applied")
	expectFile(t, leapAfter, uploaded, "leap.go")
	b.press(".undo", "\r")
	b.see(".changes .notice", "Undone")
	expectFile(t, leapBefore, uploaded, "leap.go")

	b.press(".controls textarea", "And 2000?\r")
	b.see(".outcome", "large says that 2000 is one.")
	b.press(".source", "\r")
	b.see("h1", "Fix the leap years")

	const titles = `[...document.querySelectorAll("nav .name")].map(e => e.textContent).join()`
	b.await(titles + ` === "And 2000?,Fix the leap years"`)
	b.press("#search", "LEAP")
	b.await(titles + ` === "Fix the leap years"`)
	b.choose("#status-filter", "failed")
	b.see(".found", "No run matches")
	b.choose("#status-filter", "completed")
	b.choose("#workspace-filter", "calendar")
	b.see("nav a", "Fix the leap years")
	b.choose("#workspace-filter", "one")
	b.see(".found", "No run matches")
}

func TestARunIsApprovedUndoneAndDeletedOnAFleet(t *testing.T) {
	database, root := pgtest.Database(t), t.TempDir()
	writeFile(leapBefore, root, "one", "leap.go")
	workspaces, settings := must(server.OpenWorkspaces(root)), host.Settings{Model: "m", Policy: tool.Policy{Mode: tool.AskMode}}
	join := func() (*fleet.Fleet, *host.Host) {
		f := must(fleet.Open(t.Context(), database, fleet.Options{}))
		h := must(host.Open(t.Context(), host.Options{
			StateDir: t.TempDir(), CacheDir: compileCache, SharedDir: workspaces.SharedDir(), Store: f.Store(), Artifacts: f.Artifacts(),
		}))
		t.Cleanup(func() { h.Close(); f.Close() })
		return f, h
	}
	queue, driving := join()
	worker := server.Worker{Host: driving, Provider: script.New(script.Turn{Calls: fixLeap}, script.Turn{Text: "Fixed."}), Settings: settings, Workspaces: workspaces}
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	working.Go(func() { _ = queue.Work(t.Context(), worker.Drive) })
	front, serving := join()
	web := httptest.NewServer(must(server.New(server.Options{
		Host: serving, Queue: front, Tokens: map[string]string{server.DefaultOwner: token}, Workspaces: workspaces, Settings: settings, Viewer: viewer.Handler(),
	})))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })

	b := openBrowser(t)
	b.do(chromedp.Navigate(web.URL + "/#token=" + token))
	b.choose("#workspace", "one")
	b.press("#prompt", "Fix the leap years\r")
	b.see("nav a", "waiting for approval: ")
	b.see(".approve-all", "all edits to this file")
	b.press(".approve-all", "\r")
	b.see(".outcome", "Fixed.")
	b.await(find("main :focus"))
	b.press(".undo", "\r")
	b.see(".changes", "1 file, undone")
	expectFile(t, leapBefore, root, "one", "leap.go")
	b.press(".redo", "\r")
	b.see(".changes .notice", "Redone")
	expectFile(t, leapAfter, root, "one", "leap.go")

	writeFile("mine\n", root, "one", "leap.go")
	b.press(".undo", "\r")
	b.see(".changes .problem", "leap.go")
	b.eval("confirm = () => true")
	b.press(".delete", "\r")
	b.see(".found", "No runs yet")
	expectFile(t, "mine\n", root, "one", "leap.go")
}

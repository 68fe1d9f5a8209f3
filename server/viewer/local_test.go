package viewer_test

import (
	"context"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/viewer"
)

// A desk is the least that a local server needs.
type desk struct {
	host   *host.Host
	folder string
}

func (d desk) Folders(context.Context) ([]string, error) { return []string{d.folder}, nil }
func (desk) Models() (string, []string)                  { return "", []string{"m"} }
func (desk) Enqueue(context.Context, string) error       { return nil }

func (d desk) Start(ctx context.Context, task server.LocalTask) error {
	_, err := d.host.Start(context.WithoutCancel(ctx), host.Task{
		ID: task.ID, Prompt: task.Prompt, Provider: script.New(script.Turn{Calls: fixLeap}, script.Turn{Text: "Fixed."}),
		Settings: host.Settings{Workspace: task.Workspace, Model: task.Model},
	})
	return err
}

func TestALocalServersWorkspacesAreFolders(t *testing.T) {
	b, h, other := openBrowser(t), openHost(t), t.TempDir()
	writeFile(leapBefore, other, "leap.go")
	web := httptest.NewServer(must(server.NewLocal(h, desk{h, t.TempDir()}, token, viewer.Handler(), nil)))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })

	b.do(chromedp.Navigate(web.URL + "/#token=" + token))
	b.see("#model option:checked", "Choose a model")
	b.choose("#model", "m")
	b.choose("#workspace", ".")
	b.press("#prompt", "Fix it")
	b.press("#workspace-name", "x\r")
	b.see(".task .problem", "is not the whole path of a folder")
	b.eval(find("#workspace-name") + ".value = " + strconv.Quote(other))
	b.press(".start", "\r")
	b.see(".changes", "1 file, in the workspace")
	expectFile(t, leapAfter, other, "leap.go")
	b.await("!" + find(".save"))
}

package viewer_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/viewer"
)

const token = "a+token/for=tests"

var compileCache string

var otherModels = []string{"large"}

func TestMain(m *testing.M) {
	defer quitChromium()
	testcache.Main(m, &compileCache)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openHost(t *testing.T) *host.Host {
	h := must(host.Open(t.Context(), host.Options{StateDir: t.TempDir(), CacheDir: compileCache}))
	t.Cleanup(func() { h.Close() })
	return h
}

// A service is the API, the viewer and a worker, with one workspace.
type service struct {
	*httptest.Server
	workspace string
}

func serve(t *testing.T, model provider.Provider, settings host.Settings) *service {
	var working sync.WaitGroup
	root := t.TempDir()
	t.Cleanup(working.Wait)
	h := openHost(t)
	must(0, os.Mkdir(filepath.Join(root, "one"), 0o755))
	workspaces, queue := must(server.OpenWorkspaces(root)), server.NewLocalQueue(h, 2)
	worker := server.Worker{Host: h, Provider: model, Settings: settings, Models: otherModels, Workspaces: workspaces}
	working.Go(func() { _ = queue.Work(t.Context(), worker.Drive) })
	web := httptest.NewServer(must(server.New(server.Options{
		Host: h, Queue: queue, Tokens: map[string]string{server.DefaultOwner: token}, Workspaces: workspaces, Settings: settings, Models: otherModels, Viewer: viewer.Handler(),
	})))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return &service{web, filepath.Join(root, "one")}
}

// open signs in, and goes to a run.
func (s *service) open(b *browser, id string) {
	b.do(chromedp.Navigate(s.URL + "/#token=" + token + "&run=" + id))
}

func (s *service) submit(t *testing.T, prompt string) (id string) {
	return s.create(t, "/v1/runs", string(must(json.Marshal(map[string]string{"prompt": prompt, "workspace": "one"}))))
}

// create returns the id of a new run, or the digest of a new program.
func (s *service) create(t *testing.T, path, body string) string {
	request := must(http.NewRequest("POST", s.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var made struct{ ID, Digest string }
	if err := json.NewDecoder(response.Body).Decode(&made); err != nil || response.StatusCode != http.StatusCreated {
		t.Fatalf("%s: %s, %v", path, response.Status, err)
	}
	return made.ID + made.Digest
}

type modelFunc func(context.Context, *provider.Request, func(provider.Delta)) (*provider.Response, error)

func (f modelFunc) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	return f(ctx, request, stream)
}

// billed has each answer take 1,000 tokens in and 100 out.
func billed(model provider.Provider) modelFunc {
	return func(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
		response, err := model.Complete(ctx, request, stream)
		if err == nil {
			response.Usage = provider.Usage{InputTokens: 1000, OutputTokens: 100}
		}
		return response, err
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

var root = filepath.Join("..", repository)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOutputIsCurrent(t *testing.T) {
	files, err := generate("..", root)
	must(t, err)
	for path, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale (%v): run go generate ./host/internal/wire", path, err)
		}
	}
}

// generateWith adds declarations to a copy of the description.
func generateWith(t *testing.T, declarations string) (map[string][]byte, error) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("..")))
	must(t, os.WriteFile(filepath.Join(dir, "added.go"), []byte("package wire\n"+strings.ReplaceAll(declarations, "'", "`")), 0o600))
	return generate(dir, root)
}

const search = `
// ThreadSearch finds messages.
var ThreadSearch = Op[SearchRequest, SearchReply]{"thread.search"}

// SearchRequest says what to find.
type SearchRequest struct {
	Header 'sdk:"thread"'
	// Query is a phrase.
	Query string 'json:"query" sdk:"required"'
	// MaxHits bounds the reply.
	MaxHits *int 'json:"max_hits"'
}

// SearchReply has what was found.
type SearchReply struct {
	// Hits are in order.
	Hits []Hit 'json:"hits"'
}

// A Hit is a message that matches.
type Hit struct {
	// Score is at most 1.
	Score float64 'json:"score"'
}
`

func TestNewOperationReachesEverySDK(t *testing.T) {
	files, err := generateWith(t, search)
	must(t, err)
	for path, want := range map[string]string{
		"agentscripts/go/rssrun/wire.go":                      "func ThreadSearch(thread Thread, given SearchRequest) (SearchReply, error)",
		"agentscripts/js/template/rssrun-wire.ts":             "function threadSearch(thread: string, given: SearchRequest): SearchReply",
		"agentscripts/python/rssrun/wire.py":                  "def thread_search(thread: str, query: str, **options: Unpack[requests.SearchOptions]) -> SearchReply:",
		"agentscripts/python/rssrun/requests.py":              "max_hits: int | None",
		"agentscripts/rust/template/rssrun/src/wire.rs":       "fn thread_search(thread: &str, given: &SearchRequest) -> Result<SearchReply>",
		"agentscripts/c/template/rssrun/wire.h":               "rss_search_reply rss_thread_search(const char *thread, rss_search_request given);",
		"agentscripts/c/template/rssrun/wire.c":               "READ_EACH(got.hits, rss_get(json, \"hits\"), read_rss_hit);",
		"agentscripts/assemblyscript/template/rssrun/wire.ts": "function threadSearch(thread: string, given: SearchRequest): Result<SearchReply>",
		"docs/operations.md":                                  "- `thread` is `\"main\"` by default.\n- `query` is a phrase.",
	} {
		if !bytes.Contains(files[path], []byte(want)) {
			t.Errorf("%s lacks %s", path, want)
		}
	}

	sdk := t.TempDir()
	must(t, os.CopyFS(sdk, os.DirFS(filepath.Join(root, "agentscripts/go/rssrun"))))
	must(t, os.WriteFile(filepath.Join(sdk, "wire.go"), files["agentscripts/go/rssrun/wire.go"], 0o600))
	must(t, os.WriteFile(filepath.Join(sdk, "go.mod"), []byte("module sdk\ngo 1.26\n"), 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-C", sdk, ".").CombinedOutput(); err != nil {
		t.Errorf("the Go SDK does not build: %v\n%s", err, output)
	}
}

func TestBadDescriptionNamesTheCause(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"float64", "complex128", "ThreadSearch: SearchReply: Hit: the SDKs have no form for the type complex128"},
		{"// Score is at most 1.", "", "Hit: a field of type float64 needs"},
		{"[]Hit", "[][]Hit", "the table has nothing"},
	} {
		if _, err := generateWith(t, strings.Replace(search, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want %s", c.to, c.from, err, c.want)
		}
	}
}

// What an `as` tag promises to loops must pass through the type that the host really uses.
func TestDescribedTypesMatchTheHosts(t *testing.T) {
	schema := json.RawMessage(`{}`)
	for _, c := range []struct{ described, actual any }{
		{&wire.Tool{Name: "a", Description: "b", Schema: schema, ReadOnly: true}, new(tool.Spec)},
		{&wire.Tool{Name: "a", Description: "b", Schema: schema}, new(provider.ToolDefinition)},
		{&wire.Usage{InputTokens: 1, OutputTokens: 2}, new(provider.Usage)},
		{&wire.Error{Code: "a", Message: "b"}, new(tool.Error)},
	} {
		back := reflect.New(reflect.TypeOf(c.described).Elem()).Interface()
		for _, step := range [][2]any{{c.described, c.actual}, {c.actual, back}} {
			text, err := json.Marshal(step[0])
			must(t, err)
			must(t, json.Unmarshal(text, step[1]))
		}
		if !reflect.DeepEqual(back, c.described) {
			t.Errorf("%T turns %+v into %+v", c.actual, c.described, back)
		}
	}
}

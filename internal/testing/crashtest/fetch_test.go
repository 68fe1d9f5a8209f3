//go:build unix

package crashtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/tool"
)

// allowFetches also adds a hook, since that puts a commit between a fetch's result and its reply.
func (w world) allowFetches(settings *host.Settings) {
	settings.Sandbox.AllowHosts, settings.Checkpoints.Off = []string{strings.TrimPrefix(w.Website, "http://")}, true
	settings.Hooks = []host.Hook{{On: host.AfterTool, Tool: "http.fetch", Argv: []string{"true"}}}
}

// fetchingWorld has a website, which counts the POSTs that it gets.
func fetchingWorld(t tester) (_ world, posts *atomic.Int32) {
	posts = new(atomic.Int32)
	website := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		fmt.Fprint(w, r.Method)
	}))
	t.Cleanup(website.Close)
	return world{Website: website.URL}.create(t), posts
}

func crashAmongFetches(t tester, at ...string) (reached bool) {
	w, posts := fetchingWorld(t)
	if !w.crashAt(t, at) {
		return false
	}
	w.finishFetches(t, posts, at)
	return true
}

func (w world) finishFetches(t tester, posts *atomic.Int32, at []string) {
	w.live(t, life{})
	h := w.open()
	defer h.Close()
	a, id := audit{t: t, world: w}, must(h.Find(t.Context(), "last"))
	for event, err := range h.Events(t.Context(), id, 0) {
		a.story = append(a.story, must(event, err))
	}
	var replies []struct {
		Body, Text string
		Error      host.Error
	}
	a.require(json.Unmarshal(a.last().Value, &replies) == nil && len(replies) == 3, "%s: the run did not finish", at)
	for i, want := range []string{"GET", "POST", "end\n"} {
		cutOff := replies[i].Error.Code == tool.Interrupted && want == "POST"
		a.require(replies[i].Body+replies[i].Text == want || cutOff, "%s: got %+v for %q", at, replies[i], want)
	}
	post, sent := replies[1], posts.Load()
	a.require(sent <= 1 && (post.Error.Code == tool.Interrupted || (sent == 1) == (post.Body == "POST")), "%s: %d POSTs gave %+v", at, sent, post)
	_, err := replayer.Replay(t.Context(), must(h.Recording(t.Context(), id)), nil)
	a.require(err == nil, "%s: the run does not replay: %v", at, err)
}

func TestNoCrashRepeatsAPostOrLosesAReply(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills many processes")
	}
	t.Parallel()
	for _, point := range []string{"after " + string(failpoint.ToolCall), "after append"} {
		count := 1
		for crashAmongFetches(t, fmt.Sprint(point, ":", count)) {
			count++
		}
		if count <= 3 {
			t.Errorf("%s was reached only %d times", point, count-1)
		}
	}
}

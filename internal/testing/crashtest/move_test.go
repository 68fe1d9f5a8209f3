//go:build unix

package crashtest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/failpoint"
	"github.com/rssrun/rssrun/tool"
)

// A crash leaves no digest of the request that it cut off, yet that request's result must go to no other.
func TestAMoveAfterACrashMustRepeatTheCallThatWasCutOff(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills processes")
	}
	t.Parallel()
	var effects atomic.Int32
	website := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			effects.Add(1)
		}
	}))
	defer website.Close()
	putting := bytes.ReplaceAll(must(os.ReadFile(shared("loop.wasm"))), []byte(`"method":"POST"`), []byte(`"method": "PUT"`))

	for _, crash := range []struct {
		call    int // the GET, and then the POST
		refused bool
	}{{1, false}, {2, true}} {
		effects.Store(0)
		at, w := fmt.Sprint("after ", failpoint.ToolCall, ":", crash.call), world{Website: website.URL}.create(t)
		a := audit{t: t, world: w}
		a.require(w.live(t, life{CrashAt: at}), "%s is never reached", at)
		h := w.open()
		t.Cleanup(func() { _ = h.Close() })
		id := must(h.Find(t.Context(), "last"))
		err := h.Move(t.Context(), id, must(h.Add(t.Context(), "putting", putting)))
		_, diverged := errors.AsType[*host.Divergence](err)
		a.require(diverged == crash.refused && (diverged || err == nil), "%s: the move gave %v", at, err)

		w.live(t, life{})
		for event, err := range h.Events(t.Context(), id, 0) {
			a.story = append(a.story, must(event, err))
		}
		cutOff := bytes.Contains(a.last().Value, []byte(tool.Interrupted))
		a.require(a.last().Type == host.RunCompleted && effects.Load() == 1 && cutOff == crash.refused, "%s: %d effects gave %s", at, effects.Load(), a.last().Value)
		_, err = h.Replay(t.Context(), must(h.Recording(t.Context(), id)), nil)
		a.require(err == nil, "%s: the run does not replay: %v", at, err)
	}
}

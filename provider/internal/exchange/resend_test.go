package exchange

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rssrun/rssrun/provider"
)

func TestOnlyAKeptConnectionThatIsClosedGetsASecondTry(t *testing.T) {
	// On a real clock, a busy machine can lose the connection, or pass staleWait.
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int32
		client := connectInBubble(t, provider.Endpoint{}, func(_ http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); requests.Add(1)%2 == 1 || string(body) != "{}" {
				panic(http.ErrAbortHandler)
			}
		})
		for i, wantFailure := range []bool{true, false, false} {
			stream, err := client.Post(t.Context(), [][]byte{[]byte("{}")})
			if (err != nil) != wantFailure {
				t.Fatalf("call %d: got %v", i+1, err)
			} else if err == nil {
				stream.Close()
			}
		}
		if got := requests.Load(); got != 4 {
			t.Errorf("%d requests, want 4", got)
		}
	})
}

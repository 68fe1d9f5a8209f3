package modeltest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Mock is what the scripted servers of all protocols share: a listener, and
// the requests that it got, each parsed into an R.
type Mock[R any] struct {
	// URL is the base URL to give to a client.
	URL string
	// Handler lets a test put a listener of its own in front of the server.
	http.Handler

	t        testing.TB
	mu       sync.Mutex
	requests []*R
}

// Listen serves for as long as the test lasts. The URL ends with prefix.
func (m *Mock[R]) Listen(t testing.TB, prefix string, serve func(w http.ResponseWriter, r *http.Request, body []byte)) {
	m.t = t
	m.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil { // tests cut clients off on purpose
			serve(w, r, body)
		}
	})
	listener := httptest.NewServer(m.Handler)
	t.Cleanup(func() {
		listener.CloseClientConnections() // ends the replies that hang
		listener.Close()
	})
	m.URL = listener.URL + prefix
}

// Record keeps a request, and calls choose with its number, from 1. It holds
// the mock's lock meanwhile, so that replies are chosen in the order of requests.
func (m *Mock[R]) Record(request *R, choose func(number int)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	choose(len(m.requests))
}

// Requests returns the requests so far, refused ones too, oldest first.
func (m *Mock[R]) Requests() []*R {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the newest request, and fails the test if there is none.
func (m *Mock[R]) Last() *R {
	m.t.Helper()
	requests := m.Requests()
	if len(requests) == 0 {
		m.t.Fatal("the model was never called")
	}
	return requests[len(requests)-1]
}

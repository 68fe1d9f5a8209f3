// Package conformance lets one test case run against every wire protocol. A
// case scripts answers in neutral terms. Each protocol's strict mock judges the
// request and words the answer, and a server in front of it adds the faults.
package conformance

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

// An Answer is what the model says to one request. Every mock reports 100
// tokens of input, some of them cached, and 20 of output, 5 of them reasoning.
type Answer struct {
	Reasoning, Text string
	Calls           []Call
	Stop            provider.StopReason // needed only for a length or a refusal
	Finish          string              // replaces the protocol's own word for why the answer stops
	// Deliver replaces the sending of the whole answer.
	Deliver func(*Delivery)
}

// A Call is a tool call in an [Answer].
type Call struct{ ID, Name, Arguments string }

// A Delivery is an answer on its way to the client.
type Delivery struct {
	http.ResponseWriter
	Request *http.Request
	// Content and Closing are the events that say the answer, and those that say it is over.
	Content, Closing []string
}

// Send writes pieces of the stream at once, and reports whether the client is still there.
func (d *Delivery) Send(pieces ...string) bool {
	d.Header().Set("Content-Type", "text/event-stream")
	_, err := io.WriteString(d, strings.Join(pieces, ""))
	return err == nil && http.NewResponseController(d.ResponseWriter).Flush() == nil && d.Request.Context().Err() == nil
}

// Hang says nothing until the client leaves.
func (d *Delivery) Hang() { <-d.Request.Context().Done() }

// Refuse answers with an HTTP error.
func (d *Delivery) Refuse(status int, code, message string) {
	d.Header().Set("Content-Type", "application/json")
	d.WriteHeader(status)
	_, _ = d.Write(errorBody(code, message))
}

// A Server gives its Nth answer to its Nth request.
type Server struct {
	// URL is the base URL to give to a client.
	URL string

	t        testing.TB
	protocol Protocol
	mockURL  string
	answers  []Answer

	mu     sync.Mutex
	bodies []string
	header http.Header
}

// Serve starts a server that lasts as long as the test.
func (p Protocol) Serve(t testing.TB, answers ...Answer) *Server {
	s := &Server{t: t, protocol: p, answers: answers, mockURL: strings.TrimSuffix(p.mock(t, answers), "/v1")}
	listener := httptest.NewServer(s)
	t.Cleanup(func() {
		listener.CloseClientConnections() // ends the deliveries that hang
		listener.Close()
	})
	s.URL = listener.URL + "/v1"
	return s
}

// Bodies returns the requests so far, oldest first.
func (s *Server) Bodies() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

// Header returns the newest request's headers.
func (s *Server) Header() http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	s.mu.Lock()
	s.bodies, s.header = append(s.bodies, string(body)), r.Header
	number := len(s.bodies)
	s.mu.Unlock()

	stream, err := s.askMock(r, body)
	if err != nil || !strings.HasSuffix(stream, "\n\n") || number > len(s.answers) {
		s.t.Errorf("%s: request %d of %d got no answer: %v %s", s.protocol.Name, number, len(s.answers), err, stream)
		http.Error(w, "no answer", http.StatusBadRequest)
		return
	}
	events := strings.SplitAfter(stream, "\n\n")
	closing := len(events) - 1 - s.protocol.closingEvents
	delivery := &Delivery{ResponseWriter: w, Request: r, Content: events[:closing], Closing: events[closing:]}
	if deliver := s.answers[number-1].Deliver; deliver != nil {
		deliver(delivery)
	} else {
		delivery.Send(stream)
	}
}

func (s *Server) askMock(r *http.Request, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(s.t.Context(), r.Method, s.mockURL+r.URL.Path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = r.Header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	stream, err := io.ReadAll(response.Body)
	return string(stream), err
}

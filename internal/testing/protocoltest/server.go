// Package protocoltest lets one test case run against every wire protocol. A
// case scripts answers in neutral terms. Each protocol's strict mock judges the
// request and words the answer, and a server in front of it adds the faults.
package protocoltest

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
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
	modeltest.WriteJSON(d, status, errorBody(code, message))
}

// A Server gives its Nth answer to its Nth request.
type Server struct {
	modeltest.Mock[request]
	t        testing.TB
	protocol Protocol
	mockURL  string
	answers  []Answer
}

type request struct {
	header http.Header
	body   string
}

// Serve starts a server that lasts as long as the test.
func (p Protocol) Serve(t testing.TB, answers ...Answer) *Server {
	s := &Server{t: t, protocol: p, answers: answers, mockURL: strings.TrimSuffix(p.mock(t, answers), "/v1")}
	s.Listen(t, "/v1", s.serve)
	return s
}

// Bodies returns the requests so far, oldest first.
func (s *Server) Bodies() (bodies []string) {
	for _, received := range s.Requests() {
		bodies = append(bodies, received.body)
	}
	return bodies
}

// Header returns the newest request's headers.
func (s *Server) Header() http.Header { return s.Last().header }

func (s *Server) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	var number int
	s.Record(&request{r.Header, string(body)}, func(n int) { number = n })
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

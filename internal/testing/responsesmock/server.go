// Package responsesmock serves a scripted model over the Responses API on
// loopback. It fails the test on any request that OpenAI would refuse.
package responsesmock

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A Server answers its Nth request with its Nth reply, and any later one with the last.
type Server struct {
	modeltest.Mock[Request]
	t       testing.TB
	replies []Reply
}

// A Request is what a client sent.
type Request struct {
	Header http.Header
	Body   []byte
	Fields map[string]json.RawMessage

	gone <-chan struct{}
}

// Serve starts a server that lasts as long as the test.
func Serve(t testing.TB, first Reply, more ...Reply) *Server {
	s := &Server{t: t, replies: append([]Reply{first}, more...)}
	s.Listen(t, "/v1", s.serve)
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/responses" {
		http.NotFound(w, r)
		return
	}
	request := &Request{Header: r.Header, Body: body, gone: r.Context().Done()}
	_ = json.Unmarshal(body, &request.Fields) // Check reports bad JSON
	var reply Reply
	s.Record(request, func(number int) { reply = s.replies[min(number, len(s.replies))-1] })
	if err := Check(body); err != nil {
		s.t.Errorf("OpenAI would refuse this request: %v\n%.2000s", err, body)
		reply = Refuse(http.StatusBadRequest, "", err.Error())
	}
	reply(w, request)
}

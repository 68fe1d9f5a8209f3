// Package anthropicmock serves a scripted model over Anthropic Messages on
// loopback. A request that no model would take fails the test. One that only
// some would take is refused in the vendor's words, for the client to adapt.
package anthropicmock

import (
	"net/http"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A Model says how one model differs from the rest.
type Model struct {
	OutputLimit  int  // zero is none
	Budgeted     bool // it thinks to a budget, and knows no effort or output format
	AlwaysThinks bool // and so cannot be made to call a tool
}

// A Server answers each request that it accepts with its next reply, and
// repeats the last.
type Server struct {
	modeltest.Mock[Request]
	t       testing.TB
	model   Model
	replies []Reply
}

// Serve starts a server that lasts as long as the test.
func Serve(t testing.TB, model Model, replies ...Reply) *Server {
	s := &Server{t: t, model: model, replies: replies}
	s.Listen(t, "", s.serve)
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	request, fault := parseRequest(r, body)
	if fault != nil {
		s.t.Errorf("Anthropic would refuse the request: %v\n%.2000s", fault, body)
	} else {
		fault = request.suits(s.model)
	}
	s.next(request, fault)(w, request)
}

func (s *Server) next(request *Request, fault error) (reply Reply) {
	s.Record(request, func(int) {
		if fault != nil {
			reply = Refuse(http.StatusBadRequest, "invalid_request_error", fault.Error())
		} else if reply = s.replies[0]; len(s.replies) > 1 {
			s.replies = s.replies[1:]
		}
	})
	return reply
}

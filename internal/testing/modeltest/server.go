// Package modeltest serves a scripted model over Chat Completions on loopback.
// It fails the test on any request that a hosted server would refuse.
package modeltest

import (
	"net/http"
	"testing"
	"time"
)

// A Server answers its Nth request with its Nth reply.
type Server struct {
	Mock[Request]
	arrived chan struct{} // signalled after each request
	replies []Reply
}

// Serve starts a server that lasts as long as the test. A request after the
// last reply fails the test, unless that reply is [Reply.Forever].
func Serve(t testing.TB, replies ...Reply) *Server {
	s := &Server{replies: replies, arrived: make(chan struct{}, 1)}
	s.Listen(t, "/v1", s.serve)
	return s
}

// Results returns the tool results that the newest request showed the model.
func (s *Server) Results() []string {
	s.t.Helper()
	return s.Last().Results()
}

// Await blocks until count requests have arrived.
func (s *Server) Await(count int) {
	s.t.Helper()
	patience := time.After(time.Minute)
	for len(s.Requests()) < count {
		select {
		case <-s.arrived:
		case <-patience:
			s.t.Fatalf("the model got %d requests, want %d", len(s.Requests()), count)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	request, fault := parseRequest(r, body)
	reply, ok := s.next(request)
	switch {
	case fault != nil:
		s.t.Errorf("a hosted model would refuse request %d: %v", request.Number, fault)
		reply = Refuse(http.StatusBadRequest, fault.Error())
	case !ok:
		s.t.Errorf("the model has no reply to request %d", request.Number)
		reply = Refuse(http.StatusBadRequest, "the test has no more replies")
	}
	reply.write(w, request)
}

func (s *Server) next(request *Request) (reply Reply, ok bool) {
	s.Record(request, func(number int) {
		request.Number = number
		if ok = len(s.replies) > 0; !ok {
			return
		}
		if reply = s.replies[0]; !reply.forever {
			s.replies = s.replies[1:]
		}
	})
	select {
	case s.arrived <- struct{}{}:
	default:
	}
	return reply, ok
}

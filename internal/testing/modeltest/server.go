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
	replies []Reply
}

// Serve starts a server that lasts as long as the test. A request after the
// last reply fails the test, unless that reply is [Reply.Forever].
func Serve(t testing.TB, replies ...Reply) *Server {
	s := &Server{replies: replies}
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
	for deadline := time.Now().Add(time.Minute); len(s.Requests()) < count; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("the model got %d requests, want %d", len(s.Requests()), count)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	request, fault := parseRequest(r, body)
	s.Record(request, func(number int) { request.Number = number })
	if fault != nil {
		s.t.Errorf("a hosted model would refuse request %d: %v", request.Number, fault)
		Refuse(http.StatusBadRequest, fault.Error()).write(w, request)
		return
	}
	for i, reply := range s.replies {
		if reply.forever || i+1 == request.Number {
			reply.write(w, request)
			return
		}
	}
	s.t.Errorf("the model has no reply to request %d", request.Number)
	Refuse(http.StatusBadRequest, "the test has no more replies").write(w, request)
}

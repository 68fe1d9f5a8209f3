package server

import (
	"context"
	"net/http"
	"time"

	"github.com/rssrun/rssrun/host/service"
)

// readyTimeout is how long the store may take to answer a readiness check.
const readyTimeout = 2 * time.Second

// ready needs no token, so the requests that come together share one query. It does not trust that to end with its context.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if !s.draining.Load() && !s.storeAnswers() {
		s.writeError(w, r, refuse(http.StatusServiceUnavailable, "the server's store does not answer"))
		return
	}
	s.health(w, r)
}

func (s *Server) storeAnswers() bool {
	answer := s.pings.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), s.readyTimeout)
		defer cancel()
		return nil, service.Of(s.host).Ping(ctx)
	})
	select {
	case result := <-answer:
		return result.Err == nil
	case <-time.After(s.readyTimeout):
		return false
	}
}

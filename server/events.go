package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
)

func (s *Server) events(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	query := r.URL.Query()
	after, err := strconv.ParseInt(cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after"), "0"), 10, 64)
	if err != nil || after < 0 || after > info.LastSeq && !info.Status.Ended() {
		return refuse(http.StatusBadRequest, "Last-Event-ID, or after, is the seq of an event: from 0 to %d", info.LastSeq)
	}
	follow, err := strconv.ParseBool(cmp.Or(query.Get("follow"), "true"))
	if err != nil {
		return refuse(http.StatusBadRequest, "follow is true or false")
	}
	output, err := strconv.ParseBool(cmp.Or(query.Get("output"), "false"))
	if err != nil {
		return refuse(http.StatusBadRequest, "output is true or false")
	}
	if err := who.streams.tryAcquire("event streams"); err != nil {
		return err
	}
	defer who.streams.release()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	if r.Method == http.MethodHead {
		return nil
	}
	ctx := r.Context()
	events := s.host.Events(ctx, info.ID, after)
	if follow {
		events = service.Of(s.host).Follow(ctx, info.ID, after)
	}
	if !output {
		events = withoutOutput(events)
	}
	if err := s.stream(w, events); err != nil && ctx.Err() == nil {
		s.options.Logger.Debug("an event stream broke", "run", info.ID, "error", err)
		panic(http.ErrAbortHandler) // a clean end would say that the run has come to rest
	}
	return nil
}

// withoutOutput is for clients that count on a seq in all but model.delta.
func withoutOutput(events iter.Seq2[host.Event, error]) iter.Seq2[host.Event, error] {
	return func(yield func(host.Event, error) bool) {
		for event, err := range events {
			if event.Type != host.ToolDelta && !yield(event, err) {
				return
			}
		}
	}
}

// stream sends each event as it comes, and a comment now and then so that proxies keep the connection.
func (s *Server) stream(w http.ResponseWriter, events iter.Seq2[host.Event, error]) error {
	var writing sync.Mutex
	send := func(frame string) error {
		writing.Lock()
		defer writing.Unlock()
		_, err := io.WriteString(deadlineWriter{w, s.writeTimeout}, frame)
		return cmp.Or(err, http.NewResponseController(w).Flush())
	}
	if err := send(""); err != nil { // the headers
		return err
	}
	var keepingAlive sync.WaitGroup
	defer keepingAlive.Wait()
	done := make(chan struct{})
	defer close(done)
	keepingAlive.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(s.keepAlive):
				_ = send(": keep-alive\n\n") // a broken connection ends the request's context, and so the events
			}
		}
	})
	for event, err := range events {
		if err != nil {
			return err
		}
		// Marshal leaves no line break even in a loop's raw value, so no text can forge a frame.
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		frame := fmt.Sprintf("data: %s\n\n", data)
		if event.Seq != 0 {
			frame = fmt.Sprintf("id: %d\n%s", event.Seq, frame)
		}
		if err := send(frame); err != nil {
			return err
		}
	}
	return nil
}

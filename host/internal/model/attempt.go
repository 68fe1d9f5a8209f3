package model

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/provider"
)

// providerGrace is short, since a model call has nothing to wind up.
const providerGrace = 250 * time.Millisecond

// attempt makes one model call, and publishes its text as it arrives.
func (c *call) attempt(ctx context.Context, request *provider.Request) (response *provider.Response, err error) {
	c.shown = new(shownText)
	text := c.Redactor.KnownWriter(io.MultiWriter(c.shown, deltaWriter{c.Caller, c.thread, false}))
	reasoning := c.Redactor.KnownWriter(deltaWriter{c.Caller, c.thread, true})
	stream := func(delta provider.Delta) {
		to := text
		if delta.Reasoning {
			to = reasoning
		}
		_, _ = io.WriteString(to, delta.Text) // a deltaWriter cannot fail
		_ = to.Flush()
	}
	c.await(func() {
		response, err = fault.Contain(ctx, "the provider", providerGrace, func() (*provider.Response, error) {
			return c.Provider.Complete(ctx, request, stream)
		})
	})
	close(c.batch.returned)
	c.batch.returned = make(chan struct{})
	if err == nil && (response == nil || response.Message == nil) {
		err = errors.New("the provider returned no message")
	}
	if err == nil {
		_, _ = reasoning.Close(), text.Close()
	}
	return response, err
}

// shownText is an answer as far as it has streamed. A provider that was given up on may still be writing.
type shownText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *shownText) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(text)
}

func (s *shownText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

type deltaWriter struct {
	caller    *Caller
	thread    string
	reasoning bool
}

func (w deltaWriter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		w.caller.ShowDelta(&api.Event{RunID: w.caller.Log.RunID, Type: api.ModelDelta, Time: state.Now(), Thread: w.thread, Text: string(text), Reasoning: w.reasoning})
	}
	return len(text), nil
}

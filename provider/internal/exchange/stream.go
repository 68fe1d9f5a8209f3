package exchange

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/rssrun/rssrun/provider"
)

const (
	errorBodyWait = 5 * time.Second
	trailerWait   = 5 * time.Second       // for usage, after the answer's end
	drainWait     = 50 * time.Millisecond // about what a new connection would cost
)

// An Event is one server-sent event, or the whole body from a server that
// answered with plain JSON.
type Event struct {
	Name  string
	Data  string
	Whole bool
}

// A Stream is an answer that is arriving.
type Stream struct {
	client *Client
	ctx    context.Context
	cancel context.CancelCauseFunc

	body        io.ReadCloser
	contentType string

	idle      time.Duration
	begun     bool
	preamble  bool
	lastEvent time.Time // or when the request was made
	received  int
}

// Events yields the answer's events, and stops after an error. It cannot tell
// whether a stream that ends was complete: only the protocol knows.
func (s *Stream) Events() iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		body := bufio.NewReader(readerFunc(s.read))
		if !opensStream(body, s.contentType) {
			yield(s.whole(body))
			return
		}
		// The blank line delivers a last event that the server left open.
		watched := &errorWatcher{source: body}
		framed := io.MultiReader(watched, strings.NewReader("\n\n"))
		for event, err := range sse.Read(framed, &sse.ReadConfig{MaxEventSize: maxAnswerBytes}) {
			if err != nil {
				yield(Event{}, s.broken(err))
				return
			}
			if event.Data == "" || event.Type == "ping" || event.Type == "keepalive" {
				continue
			}
			if !yield(Event{Name: event.Type, Data: event.Data}, nil) {
				return
			}
			if !s.preamble {
				s.begun, s.lastEvent = true, time.Now()
			}
			s.preamble = false
		}
		if report := watched.report(); report != nil {
			yield(Event{Name: "error", Data: string(report)}, nil)
		}
	}
}

// opensStream skips leading space, and reports whether events follow. The
// content type is wrong too often to be more than a tie-break.
func opensStream(body *bufio.Reader, contentType string) bool {
	for {
		switch first, _, err := body.ReadRune(); {
		case err != nil:
			return false
		case !strings.ContainsRune(" \t\r\n\ufeff", first):
			_ = body.UnreadRune()
			head, _ := body.Peek(len("data:"))
			if strings.ContainsRune("{[<", first) || string(head) == "error" {
				return false
			}
			return first == ':' || string(head) == "data:" || string(head) == "event" || strings.Contains(contentType, "event-stream")
		}
	}
}

// whole reads a body that is not a stream of events.
func (s *Stream) whole(body io.Reader) (Event, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes+1))
	switch {
	case err != nil || s.ctx.Err() != nil:
		return Event{}, s.broken(err)
	case len(data) > maxAnswerBytes:
		return Event{}, s.client.answerTooLarge()
	case len(data) == 0:
		return Event{}, s.client.Errorf(provider.Protocol, "%s sent an empty answer", s.client.Address())
	case data[0] == '{' || data[0] == '[':
		return Event{Data: string(data), Whole: true}, nil
	}
	if report, ok := bytes.CutPrefix(data, []byte("error:")); ok { // older llama.cpp
		report, _, _ = bytes.Cut(report, []byte("\n"))
		return Event{}, s.client.Failure(report)
	}
	return Event{}, s.client.Errorf(provider.BadRequest, "%s is not a model's API; check the base URL. It said: %s",
		s.client.Address(), parseReport(data).message)
}

// Preamble says that the event just yielded does not begin the answer, so the
// first-byte limit goes on.
func (s *Stream) Preamble() { s.preamble = true }

// ExpectEnd shortens the idle limit, for when only a trailer can follow.
func (s *Stream) ExpectEnd() { s.idle = min(s.idle, trailerWait) }

// Close ends the exchange. It first reads the little that follows a finished
// answer, since only then can the connection be used again.
func (s *Stream) Close() {
	s.rest(drainWait)
	s.body.Close()
	s.cancel(nil)
}

// rest returns what a short remainder of the body delivers within wait.
func (s *Stream) rest(wait time.Duration) []byte {
	defer time.AfterFunc(wait, func() { s.cancel(nil) }).Stop()
	data, _ := io.ReadAll(io.LimitReader(s.body, maxErrorBytes))
	return data
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// read reads the body under the limits of time and size. It waits for a line
// break or a full buffer, because the event parser scans a long line again
// from its start after every read.
func (s *Stream) read(p []byte) (filled int, err error) {
	for filled < len(p) && err == nil {
		var n int
		watch := s.watch()
		n, err = s.body.Read(p[filled:])
		watch.Stop()
		filled += n
		if s.received += n; s.received > maxStreamBytes {
			s.cancel(s.client.Errorf(provider.TooLarge, "the answer's stream is over the limit of %d MiB", maxStreamBytes>>20))
			return 0, s.ctx.Err()
		}
		if bytes.ContainsAny(p[filled-n:filled], "\r\n") {
			break
		}
	}
	return filled, err
}

// watch limits one wait for the server, so that time spent by a slow consumer
// never counts. Keep-alives put off the idle limit, but not for ever: events
// may be no further apart than the longer of the two limits.
func (s *Stream) watch() *time.Timer {
	c, quiet := s.client, time.Since(s.lastEvent)
	if !s.begun {
		return time.AfterFunc(c.firstByte-quiet, func() {
			s.cancel(c.Errorf(provider.FirstByteTimeout, "%s did not begin to answer within %v; a slow model needs a longer first-byte timeout", c.url.Host, c.firstByte))
		})
	}
	wait := min(s.idle, max(c.firstByte, c.idle)-quiet)
	return time.AfterFunc(wait, func() {
		s.cancel(c.Errorf(provider.IdleTimeout, "%s added nothing to its answer for %v; a slow model needs a longer idle timeout", c.url.Host, (quiet + wait).Round(time.Millisecond*100)))
	})
}

func timeLimit(set, standard time.Duration) time.Duration {
	switch {
	case set < 0:
		return math.MaxInt64
	case set == 0:
		return standard
	}
	return set
}

// broken explains a failure to read the body.
func (s *Stream) broken(err error) error {
	switch {
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case errors.Is(err, bufio.ErrTooLong):
		return s.client.answerTooLarge()
	}
	return s.client.Errorf(provider.Protocol, "the connection to %s broke during the answer: %v", s.client.url.Host, err)
}

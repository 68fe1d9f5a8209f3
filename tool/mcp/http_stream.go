package mcp

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	eventStream = "text/event-stream"
	// listenPatience is how long a start waits for the stream. Some servers send no header until they have an event.
	listenPatience = 500 * time.Millisecond
	maxListenPause = time.Minute
)

// isListening reports whether a request opens the stream on which a server sends what belongs
// to no call. Many send their elicitations there.
func isListening(request *http.Request) bool {
	return request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == ""
}

type sender func(*http.Request) (*http.Response, error)

func (s sender) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

// keepListening answers the SDK with a stream that lasts as long as the session, and feeds it from the server's.
// The SDK would end the session, with the calls under way, if that optional stream failed or hung.
func keepListening(request *http.Request, send sender) *http.Response {
	ctx, client := request.Context(), &http.Client{Transport: send, CheckRedirect: checkRedirect}
	events, feed := io.Pipe()
	context.AfterFunc(ctx, func() { _ = feed.CloseWithError(ctx.Err()) })
	answered := make(chan struct{})
	markAnswered := sync.OnceFunc(func() { close(answered) })
	go func() {
		for pause := time.Second; ; pause = min(2*pause, maxListenPause) {
			began := time.Now()
			response, err := client.Do(request)
			markAnswered()
			if err == nil && !relay(response, feed) {
				return
			}
			if time.Since(began) > pause {
				pause = time.Second
			}
			if closesWithin(ctx.Done(), pause) {
				return
			}
		}
	}()
	closesWithin(answered, listenPatience)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: events, Request: request}
}

// relay copies a stream's whole events, and reports whether it is worth opening again.
func relay(response *http.Response, feed io.Writer) bool {
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), eventStream) {
		return status >= http.StatusInternalServerError || status == http.StatusUnauthorized || status == http.StatusConflict
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxMessageBytes)
	var event bytes.Buffer
	for lines.Scan() {
		event.Write(lines.Bytes())
		if event.WriteByte('\n'); len(lines.Bytes()) > 0 {
			continue
		}
		if _, err := event.WriteTo(feed); err != nil {
			return false
		}
	}
	return true
}

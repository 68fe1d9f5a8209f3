package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func httpTransport(server Server) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:             server.URL,
		HTTPClient:           &http.Client{Transport: headers(server.Headers), CheckRedirect: checkRedirect},
		DisableStandaloneSSE: true, // nothing that a server may send unasked is used
		MaxEventSize:         maxMessageBytes,
	}
}

// checkRedirect keeps headers and arguments with the origin that the user named.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	switch first := earlier[0]; {
	case next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host):
		return fmt.Errorf("it redirects to another origin, %s://%s; if you trust that, put it in url", next.URL.Scheme, next.URL.Host)
	case next.Method != first.Method, len(earlier) > maxRedirects:
		return errors.New("it redirects in a loop, or in a way that drops the request; put its final address in url")
	}
	return nil
}

// headers is a RoundTripper that adds the user's headers and bounds what comes back.
type headers map[string]string

func (h headers) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		if own := request.Header.Get(name); own == "" || strings.EqualFold(name, "Authorization") { // the protocol's own stay
			request.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	if advice := adviceOn(response.StatusCode, request); advice != "" {
		return rejection(response, advice)
	}
	return response, nil
}

// adviceOn is empty unless the status shows that a message was not acted on.
func adviceOn(status int, request *http.Request) string {
	switch {
	case request.Method != http.MethodPost:
		return ""
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "it needs a valid key or token in headers"
	case status == http.StatusTooManyRequests:
		return "calls_per_minute can space the calls"
	case status == http.StatusMethodNotAllowed, status == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") == "":
		return "url must be its streamable HTTP address, which often ends in /mcp"
	}
	return ""
}

// A rejectedError is an HTTP refusal, with the server's words, which the SDK would drop.
type rejectedError struct{ message string }

func (e *rejectedError) Error() string { return e.message }

func rejection(response *http.Response, advice string) (*http.Response, error) {
	const maxBodyBytes = 64 << 10
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes)) // the status says enough
	if response.StatusCode == http.StatusNotFound && bytes.Contains(body, []byte(`"jsonrpc"`)) {
		// Only the method is unknown, which the SDK must hear.
		response.Body = io.NopCloser(bytes.NewReader(body))
		return response, nil
	}
	message := response.Status + "; " + advice
	// A page would only repeat the status, and may quote the address.
	if words := strings.TrimSpace(string(body)); words != "" && words[0] != '<' && response.StatusCode != http.StatusNotFound {
		message += ". It said: " + words
	}
	return nil, &rejectedError{message}
}

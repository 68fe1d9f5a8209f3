package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rssrun/rssrun/tool/mcp/internal/oauth"
)

func httpTransport(server Server) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:     server.URL,
		HTTPClient:   &http.Client{Transport: &roundTripper{server: server}, CheckRedirect: checkRedirect},
		MaxEventSize: maxMessageBytes,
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

// A roundTripper adds a server's headers or login to requests, and bounds what comes back.
type roundTripper struct {
	server       Server
	unauthorized atomic.Pointer[rejectedError] // the last refusal for want of a login
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range t.server.Headers {
		if own := request.Header.Get(name); own == "" || strings.EqualFold(name, "Authorization") { // the protocol's own stay
			request.Header.Set(name, value)
		}
	}
	if isListening(request) {
		return keepListening(request, t.send), nil
	}
	response, err := t.send(request)
	if stale, ok := errors.AsType[oauth.RefreshError](err); ok {
		return nil, &rejectedError{message: stale.Error() + ". If that lasts, " + t.howToLogIn()}
	} else if err != nil {
		return nil, err
	}
	if advice := t.adviceOn(response, request); advice != "" {
		response, err = rejection(response, advice)
		if refusal, ok := errors.AsType[*rejectedError](err); ok && refusal.needsLogin {
			t.unauthorized.Store(refusal)
		}
		return response, err
	}
	// When the newer opening is refused, the SDK tries the handshake, and would report only that it is too old.
	if refusal := t.unauthorized.Load(); refusal != nil && response.StatusCode == http.StatusBadRequest && request.Header.Get("Mcp-Protocol-Version") == "" {
		_ = response.Body.Close()
		return nil, refusal
	}
	watchForTasks(request, response)
	return response, nil
}

func (t *roundTripper) send(request *http.Request) (response *http.Response, err error) {
	if account, none := t.server.account(); none == nil && request.Header.Get("Authorization") == "" {
		response, err = account.Send(request, http.DefaultTransport)
	} else {
		response, err = http.DefaultTransport.RoundTrip(request)
	}
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	return response, nil
}

// adviceOn is empty unless the status shows that a message was not acted on.
func (t *roundTripper) adviceOn(response *http.Response, request *http.Request) string {
	switch status := response.StatusCode; {
	case request.Method != http.MethodPost:
		return ""
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return t.adviceOnAccess(status, oauth.ChallengeOf(response.Header))
	case status == http.StatusTooManyRequests:
		return "calls_per_minute can space the calls"
	case status == http.StatusMethodNotAllowed, status == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") == "":
		return "url must be its streamable HTTP address, which often ends in /mcp"
	}
	return ""
}

func (t *roundTripper) adviceOnAccess(status int, challenge oauth.Challenge) string {
	if t.server.OAuth.onChallenge != nil {
		t.server.OAuth.onChallenge(challenge)
	}
	scopes := strings.Join(challenge.Scopes, " ")
	switch _, none := t.server.account(); {
	case none != nil:
		return "it needs a valid key or token in headers"
	case challenge.InsufficientScope && len(t.server.OAuth.Scopes) > 0:
		return fmt.Sprintf("it needs a login with the scopes %q: add them to oauth.scopes, and %s", scopes, t.howToLogIn())
	case challenge.InsufficientScope:
		return fmt.Sprintf("it needs a login with the scopes %q: %s", scopes, t.howToLogIn())
	case status == http.StatusForbidden && t.server.LoginState().LoggedIn:
		return "the account that is logged in may not do this"
	case challenge.Bearer:
		return "it needs a login: " + t.howToLogIn()
	}
	return "it needs a valid key or token in headers, or a login: " + t.howToLogIn()
}

func (t *roundTripper) howToLogIn() string {
	if command := t.server.OAuth.LoginCommand; command != "" {
		return "run `" + command + "`"
	}
	return "call mcp.Login"
}

// A rejectedError is an HTTP refusal, with the server's words, which the SDK would drop.
type rejectedError struct {
	message    string
	needsLogin bool
}

func (e *rejectedError) Error() string { return e.message }

func (e *rejectedError) Is(target error) bool { return e.needsLogin && target == ErrNeedsLogin }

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
	challenge := oauth.ChallengeOf(response.Header)
	needsLogin := challenge.InsufficientScope || challenge.Bearer && response.StatusCode == http.StatusUnauthorized
	return nil, &rejectedError{message, needsLogin}
}

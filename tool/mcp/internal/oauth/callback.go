package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A Browser shows the user the page at address, and does not wait for them. If the redirect
// cannot reach this machine, it may pass the address at which the user ended to paste, from
// any goroutine. paste refuses what does not answer this login, which then goes on waiting.
type Browser func(address string, paste func(redirect string) error)

// A callback is where the browser brings the authorization code.
type callback struct {
	url      string
	listener net.Listener
}

// listen opens the user's redirect URL, or one on a free port.
func listen(ctx context.Context, redirectURL string) (*callback, error) {
	address, err := url.Parse(cmp.Or(redirectURL, "http://127.0.0.1:0/callback"))
	if err != nil || address.Scheme != "http" || !isLoopback(address) {
		return nil, errors.New("oauth.redirect_url must be on this machine, such as http://localhost:8976/callback")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("the browser's redirect cannot be received: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address.Host = net.JoinHostPort(address.Hostname(), port)
	return &callback{address.String(), listener}, nil
}

func (c *callback) close() { _ = c.listener.Close() }

// await shows the page, and returns the first answer that has its state.
func (c *callback) await(ctx context.Context, page string, browser Browser) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(page)
	if err != nil || !isSecure(address) { // the system would open any scheme, with whatever program has it
		return nil, errors.New("its authorization page is not an address that starts with https://")
	}
	answers := make(chan url.Values, 1)
	accept := func(redirect string) error {
		_, query, _ := strings.Cut(strings.Trim(redirect, " \t\r\n\"'"), "?")
		query, _, _ = strings.Cut(query, "#")
		answer, _ := url.ParseQuery(query)
		if answer.Get("code") == "" && answer.Get("error") == "" {
			return errors.New("that address holds no code; it should start with " + c.url + "?")
		}
		if answer.Get("state") != address.Query().Get("state") {
			return errors.New("that address belongs to another login")
		}
		select {
		case answers <- answer:
		default:
		}
		return nil
	}
	defer c.serve(ctx, accept)()
	browser(page, accept)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("error") != "" {
			return nil, errors.New(strings.TrimSpace("the authorization server answered " + answer.Get("error") + " " + answer.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
}

// serve passes each request's address to accept. stop lets the browser have its page first.
func (c *callback) serve(ctx context.Context, accept func(string) error) (stop func()) {
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := accept(r.RequestURI); err != nil {
			http.Error(w, "rssrun: "+err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintln(w, "rssrun has the answer. You can close this page and return to the terminal.")
	})}
	go func() { _ = server.Serve(c.listener) }()
	return func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close() // browsers open connections that they never use
	}
}

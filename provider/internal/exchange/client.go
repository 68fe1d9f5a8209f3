// Package exchange is the HTTP side of a model call, which every wire protocol
// shares: one POST, a stream of events back, and failures in [provider.Error]'s terms.
package exchange

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rssrun/rssrun/provider"
)

// The limits of one call.
const (
	maxRequestBytes = 128 << 20
	// maxAnswerBytes bounds one event, and what an adapter keeps of them all.
	maxAnswerBytes = 16 << 20
	maxStreamBytes = 512 << 20 // with framing, which can be 100 times the answer
	maxErrorBytes  = 64 << 10
	maxRedirects   = 5
)

// A Protocol says how an API is addressed.
type Protocol struct {
	DefaultBaseURL string
	KeyVariable    string // where users keep the key that the default server needs
	Path           string // below the base URL, with a leading slash
	Version        string // such as "/v1": put before Path, unless the base URL ends in it
	KeyHeader      string
	KeyPrefix      string
	Headers        map[string]string
}

// A Client posts to one endpoint. It is safe for concurrent use.
type Client struct {
	url             *url.URL
	header          http.Header
	http            http.Client
	secrets         []string
	firstByte, idle time.Duration
}

// New checks an endpoint's settings. It does not touch the network.
func New(endpoint provider.Endpoint, protocol Protocol) (*Client, error) {
	address, err := resolve(cmp.Or(strings.TrimSpace(endpoint.BaseURL), protocol.DefaultBaseURL), protocol)
	if err != nil {
		return nil, err
	}
	header, err := headers(endpoint, protocol)
	if err != nil {
		return nil, err
	}
	vendor, _ := url.Parse(protocol.DefaultBaseURL)
	if address.Hostname() == vendor.Hostname() && strings.TrimSpace(endpoint.APIKey) == "" && len(endpoint.Headers) == 0 && endpoint.HTTPClient == nil {
		return nil, fmt.Errorf("there is no API key for %s; set %s, or give the base URL of a local server", vendor.Host, protocol.KeyVariable)
	}
	c := &Client{
		url:       address,
		header:    header,
		secrets:   secrets(address, header),
		firstByte: timeLimit(endpoint.FirstByteTimeout, provider.DefaultFirstByteTimeout),
		idle:      timeLimit(endpoint.IdleTimeout, provider.DefaultIdleTimeout),
	}
	if endpoint.HTTPClient != nil {
		c.http = *endpoint.HTTPClient
	} else {
		c.http.Transport = newTransport()
	}
	c.http.CheckRedirect = c.checkRedirect
	return c, nil
}

// Address is the URL that c posts to, without the parts that may hold secrets.
func (c *Client) Address() string { return public(c.url) }

// Origin is the [provider.Message.Origin] of a model's answers.
func (c *Client) Origin(model string) string { return c.Address() + " " + model }

// Hostname is the server's name, in lower case.
func (c *Client) Hostname() string { return c.url.Hostname() }

func public(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

func resolve(base string, protocol Protocol) (*url.URL, error) {
	address, err := url.Parse(base)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		// Not quoted: a key pasted into the wrong setting ends up here.
		return nil, errors.New("the base URL is not an http:// or https:// address; write it like http://localhost:11434/v1")
	}
	address.Host = strings.ToLower(address.Host)
	for _, path := range []*string{&address.Path, &address.RawPath} {
		root := strings.TrimSuffix(strings.TrimRight(*path, "/"), protocol.Path)
		*path = strings.TrimSuffix(root, protocol.Version) + protocol.Version + protocol.Path
	}
	return address, nil
}

func headers(endpoint provider.Endpoint, protocol Protocol) (http.Header, error) {
	header := http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"text/event-stream, application/json"},
		"User-Agent":   {"rssrun"},
	}
	for name, value := range protocol.Headers {
		header.Set(name, value)
	}
	if key := strings.TrimSpace(endpoint.APIKey); key != "" {
		if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, errors.New("the API key holds a line break or a character that is not ASCII; copy it again")
		}
		header.Set(protocol.KeyHeader, protocol.KeyPrefix+key)
	}
	for name, value := range endpoint.Headers {
		value = strings.TrimSpace(value)
		if name == "" || strings.ContainsAny(name, ": ") || strings.ContainsFunc(name+value, unicode.IsControl) {
			return nil, fmt.Errorf("the header %q has a name or value that HTTP cannot carry", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialGathering,
		TLSHandshakeTimeout: 30 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, retries would all queue on the same dead connection.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 256, // concurrent runs share one endpoint
		IdleConnTimeout:     90 * time.Second,
	}
}

// checkRedirect keeps the key and the conversation on the server that they
// were meant for. Go alone would take custom headers and the body anywhere.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.Method != http.MethodPost ||
		next.URL.Scheme != c.url.Scheme || !strings.EqualFold(next.URL.Host, c.url.Host) {
		return http.ErrUseLastResponse
	}
	return nil
}

// Post sends the pieces of body in order, without joining them, and returns the
// answer's stream, which the caller must close. A failure is a
// [*provider.Error], or the cause of ctx's end.
func (c *Client) Post(ctx context.Context, body [][]byte) (*Stream, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &Stream{client: c, ctx: ctx, cancel: cancel, idle: c.idle, lastEvent: time.Now()}
	request, err := c.newRequest(ctx, body)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	watch := s.watch()
	response, err := c.do(request) //nolint:bodyclose // Stream.Close does
	watch.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), c.unreachable(err))
	}
	s.body, s.contentType = response.Body, response.Header.Get("Content-Type")
	if response.StatusCode >= http.StatusMultipleChoices {
		defer s.Close()
		return nil, c.refusal(response, s.rest(errorBodyWait))
	}
	return s, nil
}

func (c *Client) newRequest(ctx context.Context, body [][]byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), nil)
	if err != nil {
		return nil, c.Errorf(provider.BadRequest, "build the request: %v", err)
	}
	for _, piece := range body {
		request.ContentLength += int64(len(piece))
	}
	if request.ContentLength > maxRequestBytes {
		return nil, c.Errorf(provider.TooLarge, "the request is over the limit of %d MiB; shorten the conversation", maxRequestBytes>>20)
	}
	request.Header = c.header.Clone()
	request.Host = cmp.Or(c.header.Get("Host"), request.Host)
	request.GetBody = func() (io.ReadCloser, error) {
		return &pieces{slices.Clone(body)}, nil // reading consumes the list
	}
	request.Body, err = request.GetBody()
	return request, err
}

func (c *Client) unreachable(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper quotes the whole URL
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.Errorf(provider.BadRequest, "cannot trust %s: %v; add its authority to the system's certificates", c.url.Host, err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return c.Errorf(provider.BadRequest, "%s does not speak HTTPS; begin the base URL with http://", c.url.Host)
	}
	return c.Errorf(provider.Unreachable, "cannot reach %s: %v; check the base URL and that the server is running", c.Address(), err)
}

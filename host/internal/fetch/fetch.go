// Package fetch makes a loop's HTTP requests: only to allowed hosts, within bounds,
// and with credentials that the loop never sees. Policy and the journal are the caller's.
package fetch

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

// Unreachable is the code of a failure of the network that has had no effect.
const Unreachable = "unreachable"

const maxRedirects = 10

// A Client makes the requests of one run.
type Client struct {
	Gate *egress.Gate
	// Stub, if set, answers for every host in place of Gate.
	Stub        http.RoundTripper
	Credentials []api.Credential
	Redactor    *redact.Redactor
	// Hide takes out the secrets that Redactor does not know.
	Hide  func(string) string
	Names setting.Names
}

// Prepare checks a request, and sends nothing. Shown is its [Redacted] form. If the action succeeds, it has filled in reply.
func (c *Client) Prepare(given, shown *wire.FetchRequest, reply *wire.FetchReply) (*tool.Action, error) {
	r, err := check(given)
	if err != nil {
		return nil, err
	}
	if c.Stub == nil {
		if err := c.Gate.Permit(r.url); err != nil {
			if refusal := c.refusal(err); refusal != nil {
				return nil, refusal
			}
			return nil, invalid("the url cannot be used: %v", err)
		}
	}
	if err := c.checkEncrypted(r.url); err != nil {
		return nil, err
	}
	action := &tool.Action{Run: func(ctx context.Context) tool.Result { return c.run(ctx, r, reply) }}
	action.Summary, action.Input = describe(shown)
	return action, nil
}

// refusal words the gate's refusal for the user, or is nil for another error.
func (c *Client) refusal(err error) *tool.Error {
	refused, ok := errors.AsType[*egress.Refusal](err)
	if !ok {
		return nil
	}
	return &tool.Error{Code: tool.PermissionDenied, Message: fmt.Sprintf("%v; the user can allow it with %s %s", refused, c.Names.Of("Sandbox.AllowHosts"), refused.Host)}
}

// An exchange is a request with its redirects, and how far it has got.
type exchange struct {
	*Client
	*request
	connected atomic.Bool // so the server may have the request
	status    int         // of the first response
	redirects int
	movedTo   string // the target of the last redirect
}

func (c *Client) run(ctx context.Context, r *request, reply *wire.FetchReply) tool.Result {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	credential, err := c.credentialHeaders(ctx, r.url)
	if err != nil {
		return tool.Failure(err)
	}
	marker := c.Redactor.Marker("")
	echoes := echoHider(credential, marker)
	hide := func(text string) string { return c.Redactor.String(c.Hide(echoes.Replace(text))) }

	e := &exchange{Client: c, request: r}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { e.connected.Store(true) }})
	var body []byte
	response, err := e.follow(ctx, credential)
	if err == nil {
		defer response.Body.Close()
		body, err = readBody(response, r.maxBytes)
	}
	if err != nil {
		failure := e.explain(ctx, err)
		failure.Message = hide(failure.Message)
		return tool.Failure(failure)
	}
	*reply = e.replyOf(response, body, hide, marker)
	return resultOf(reply, len(body))
}

// follow returns the first response that is not a redirect to follow.
func (e *exchange) follow(ctx context.Context, credential http.Header) (*http.Response, error) {
	for hop := e.request; ; credential = nil {
		response, err := e.send(ctx, hop, credential)
		if err != nil {
			return nil, err
		}
		if e.status == 0 {
			e.status = response.StatusCode
		}
		if hop = e.redirected(hop, response); hop == nil {
			return response, nil
		}
		_ = response.Body.Close()
		e.movedTo = hop.url.String()
		if e.redirects++; e.redirects > maxRedirects {
			return nil, tool.Errorf(tool.Failed, "there were more than %d redirects", maxRedirects)
		}
	}
}

func (e *exchange) send(ctx context.Context, hop *request, credential http.Header) (*http.Response, error) {
	sent, err := http.NewRequestWithContext(ctx, hop.method, hop.url.String(), bytes.NewReader(hop.body))
	if err != nil {
		return nil, err
	}
	// net/http repeats some requests that fail on a connection which it has used before, so it gets to keep none.
	sent.Close, sent.Header = true, http.Header{"User-Agent": {"rssrun"}}
	if hop.header.Get("Range") == "" { // part of a compressed body cannot be read
		sent.Header.Set("Accept-Encoding", "gzip")
	}
	maps.Copy(sent.Header, hop.header)
	maps.Copy(sent.Header, credential)
	if e.Stub != nil {
		return sendToStub(e.Stub, sent)
	}
	return e.Gate.RoundTrip(sent)
}

// sendToStub lets a stub leave out a response's body and headers.
func sendToStub(stub http.RoundTripper, sent *http.Request) (*http.Response, error) {
	response, err := stub.RoundTrip(sent)
	if err == nil && response.Body == nil {
		response.Body = http.NoBody
	}
	return response, err
}

// redirected returns the request that a response leads to, or nil if the response is for the loop.
// That includes a redirect which it would not be safe to follow: the loop can make that request itself.
func (e *exchange) redirected(from *request, response *http.Response) *request {
	status, location := response.StatusCode, response.Header.Get("Location")
	if e.noRedirects || location == "" || !wordlist.Has("301 302 303 307 308", fmt.Sprint(status)) {
		return nil
	}
	target, err := parseURL(from.url, location)
	if err != nil || from.url.Scheme == "https" && target.Scheme != "https" || e.credentialFor(target) != nil {
		return nil
	}
	to := &request{method: from.method, url: target, header: from.header.Clone(), body: from.body, effect: from.effect}
	sameOrigin := origin(target) == origin(from.url)
	if from.effect && status == http.StatusSeeOther {
		to.method, to.body, to.effect = http.MethodGet, nil, false
		dropHeaders(to.header, func(name string) bool {
			return strings.HasPrefix(name, "content-") || wordlist.Has(overrideHeaders, name)
		})
	} else if from.effect && (!sameOrigin || status < http.StatusTemporaryRedirect) {
		return nil // nobody approved the other server, and a GET in its place would pass for success
	}
	if !sameOrigin {
		dropHeaders(to.header, func(name string) bool { return !wordlist.Has("accept accept-language range user-agent", name) })
	}
	return to
}

func dropHeaders(header http.Header, drop func(lowerName string) bool) {
	maps.DeleteFunc(header, func(name string, _ []string) bool { return drop(strings.ToLower(name)) })
}

// explain gives an error its code. A loop may repeat a request after a timeout or
// [Unreachable], so one that may have had an effect never gets those.
func (e *exchange) explain(ctx context.Context, err error) *tool.Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	failure, typed := errors.AsType[*tool.Error](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch refusal := e.refusal(err); {
	case typed:
		failure = new(*failure)
	case refusal != nil:
		failure = refusal
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		failure = &tool.Error{Code: tool.Timeout, Message: fmt.Sprintf("%s gave no whole response in %v", e.url.Host, e.timeout)}
	case badCertificate:
		failure = &tool.Error{Code: tool.Failed, Message: fmt.Sprintf("%s: %v", e.url.Host, err)}
	default:
		failure = &tool.Error{Code: Unreachable, Message: fmt.Sprintf("%s: %v", e.url.Host, err)}
	}
	if e.redirects > 0 {
		failure.Message = "after a redirect: " + failure.Message
	}
	switch {
	case !e.effect || e.status == 0 && !e.connected.Load():
		return failure
	case e.status != 0:
		failure.Message += fmt.Sprintf(". The %s itself was answered with %d", e.method, e.status)
	default:
		failure.Message += fmt.Sprintf(". The %s may have taken effect: check before you try again", e.method)
	}
	if failure.Code == tool.Timeout || failure.Code == Unreachable {
		failure.Code = tool.Interrupted
	}
	return failure
}

package exchange

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

const (
	maxMessageBytes = 2000
	// Shorter keys are placeholders such as "ollama", and also ordinary words.
	minSecretBytes = 8
)

// Errorf makes a failure whose message is one bounded line, free of secrets.
func (c *Client) Errorf(kind provider.ErrorKind, format string, args ...any) *provider.Error {
	line := strings.Join(strings.Fields(strings.ToValidUTF8(fmt.Sprintf(format, args...), "?")), " ")
	return &provider.Error{Kind: kind, Message: c.quote(line)}
}

// quote bounds a server's text, and takes our secrets out of it.
func (c *Client) quote(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	if len(text) > maxMessageBytes {
		text = strings.ToValidUTF8(text[:maxMessageBytes], "") + "…"
	}
	return text
}

// Failure classes an error that came after status 200, as if it were an HTTP error.
func (c *Client) Failure(body []byte) *provider.Error {
	report := parseReport(body)
	failure := c.classed(report, report.status, nil)
	if failure.Kind == provider.TooLarge {
		// The status tells a server's limit, which a shorter conversation meets, from one of our own.
		failure.Status = http.StatusRequestEntityTooLarge
	}
	return failure
}

// refusal classes a response whose status is not a success.
func (c *Client) refusal(response *http.Response, body []byte) *provider.Error {
	report := parseReport(body)
	report.message = cmp.Or(report.message, http.StatusText(response.StatusCode))
	if target, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		report.message = "the server redirects to " + public(target) + "; if you trust that address, make it the base URL"
	}
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		report.message += " (at " + c.Address() + "; check the model's name and the base URL, which often ends in /v1)"
	}
	failure := c.classed(report, response.StatusCode, response.Header)
	failure.Status = response.StatusCode
	return failure
}

func (c *Client) classed(report report, status int, header http.Header) *provider.Error {
	wait := retryAfter(header, status, report.text)
	failure := c.Errorf(classify(status, report.text, wait > 0), "%s", cmp.Or(report.message, "the server reported an error and gave no reason"))
	failure.RetryAfter = wait
	if failure.Kind == provider.ContextOverflow {
		failure.Window = cmp.Or(report.window, windowIn(report.text))
	}
	if failure.Kind == provider.InvalidAnswer {
		failure.Rejected = c.quote(report.rejected)
	}
	return failure
}

// secrets lists what a server might echo and an error must not, longest first.
func secrets(address *url.URL, header http.Header) []string {
	password, _ := address.User.Password()
	found := []string{password}
	for _, settings := range []map[string][]string{header, address.Query()} {
		for name, values := range settings {
			if !containsAny(strings.ToLower(name), "auth", "key", "token", "secret", "cookie", "sig") {
				continue
			}
			for _, value := range values {
				value = value[strings.IndexByte(value, ' ')+1:] // past "Bearer"
				found = append(found, value, url.QueryEscape(value))
			}
		}
	}
	found = slices.DeleteFunc(found, func(secret string) bool { return len(secret) < minSecretBytes })
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// A Complaint is a failure's message, in lower case.
type Complaint string

// ComplaintOf returns the message of a failure of this kind, or else "".
func ComplaintOf(err error, kind provider.ErrorKind) Complaint {
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == kind {
		return Complaint(strings.ToLower(failure.Message))
	}
	return ""
}

// Says reports whether c holds any of the phrases.
func (c Complaint) Says(phrases ...string) bool { return containsAny(string(c), phrases...) }

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

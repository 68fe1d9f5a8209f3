package fetch

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

const (
	defaultTimeout, maxTimeout = 30 * time.Second, 10 * time.Minute
	defaultBodyBytes           = 4 << 20
	maxBodyBytes               = 8 << 20
	maxHeadBytes               = 64 << 10 // a request's URL and headers
)

const (
	// Clients often set these out of habit, so they are replaced, and not refused.
	replacedHeaders = "accept-encoding connection content-length keep-alive"
	// These would change where a request goes, or where it ends.
	refusedHeaders  = "host proxy-authorization proxy-connection te trailer transfer-encoding upgrade"
	overrideHeaders = "x-http-method x-http-method-override x-method-override"
)

// A request is one that has been checked.
type request struct {
	method   string
	url      *url.URL
	header   http.Header
	body     []byte
	effect   bool
	timeout  time.Duration
	maxBytes int

	exact, noRedirects bool
}

func methodOf(given *wire.FetchRequest) string {
	return strings.ToUpper(cmp.Or(given.Method, http.MethodGet))
}

// HasEffect reports whether a request may change something at its server.
func HasEffect(given *wire.FetchRequest) bool {
	for name := range given.Headers {
		if wordlist.Has(overrideHeaders, strings.ToLower(name)) {
			return true
		}
	}
	return !wordlist.Has("GET HEAD OPTIONS", methodOf(given)) || given.Body != "" || given.Base64 != ""
}

func invalid(format string, args ...any) error { return tool.Errorf(wire.BadRequest, format, args...) }

func check(given *wire.FetchRequest) (_ *request, err error) {
	r := &request{
		method: methodOf(given), body: []byte(given.Body), effect: HasEffect(given),
		timeout: cmp.Or(time.Duration(given.TimeoutMs)*time.Millisecond, defaultTimeout), maxBytes: cmp.Or(given.MaxBytes, defaultBodyBytes),
		exact: given.Exact, noRedirects: given.NoRedirects,
	}
	if given.Base64 != "" {
		if r.body, err = base64.StdEncoding.DecodeString(given.Base64); err != nil {
			return nil, invalid("base64 cannot be decoded: %v", err)
		}
	}
	switch {
	case given.Body != "" && given.Base64 != "":
		return nil, invalid("give a body or base64, but not both")
	case len(r.body) > maxBodyBytes:
		return nil, tool.Errorf(tool.TooLarge, "a request's body may be %d MiB at most", maxBodyBytes>>20)
	case !httpguts.ValidHeaderFieldName(r.method) || wordlist.Has("CONNECT TRACE TRACK", r.method):
		return nil, invalid("%.40q is not a method that a loop can use", given.Method)
	case given.TimeoutMs < 0 || given.TimeoutMs > maxTimeout.Milliseconds():
		return nil, invalid("timeout_ms must be from 1 to %d", maxTimeout.Milliseconds())
	case given.MaxBytes < 0 || given.MaxBytes > maxBodyBytes:
		return nil, invalid("max_bytes must be from 1 to %d", maxBodyBytes)
	}
	if r.url, err = parseURL(nil, given.URL); err != nil {
		return nil, invalid("the url %v", err)
	}
	r.header, err = checkHeaders(given.Headers, maxHeadBytes-len(given.URL))
	return r, err
}

// parseURL resolves text against base, which may be nil. Its errors do not quote the URL, which may hold a login.
func parseURL(base *url.URL, text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("is not valid: %w", errors.Unwrap(err))
	}
	if base != nil {
		parsed = base.ResolveReference(parsed)
	}
	switch {
	case parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return nil, errors.New("must start with http:// or https://, and name a host")
	case parsed.User != nil:
		return nil, errors.New("cannot hold a login; the user can give the host a credential instead")
	}
	parsed.Fragment, parsed.RawFragment, parsed.RawQuery = "", "", escapeQuery(parsed.RawQuery)
	return parsed, nil
}

// escapeQuery escapes what a browser would. net/url leaves a space in a query, which would break the request's line.
func escapeQuery(query string) string {
	var out strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

func checkHeaders(given map[string]string, room int) (http.Header, error) {
	header := http.Header{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		room -= len(name) + len(given[name])
		switch lower := strings.ToLower(name); {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, invalid("%.80q cannot be a header's name", name)
		case !httpguts.ValidHeaderFieldValue(given[name]):
			return nil, invalid("header %s holds a line break or another control character", name)
		case wordlist.Has(refusedHeaders, lower):
			return nil, invalid("header %s is for the host alone to set", name)
		case !wordlist.Has(replacedHeaders, lower):
			header.Add(name, given[name])
		}
	}
	if room < 0 {
		return nil, tool.Errorf(tool.TooLarge, "a request's URL and headers may be %d KiB at most", maxHeadBytes>>10)
	}
	return header, nil
}

// Redacted returns a request as the journal, the user and their hooks see it.
func Redacted(given *wire.FetchRequest, redactor *redact.Redactor) *wire.FetchRequest {
	hide := func(name, value string) string {
		if len(value) >= minSecretBytes && len(redact.InSetting(name, value)) > 0 && !holdsMarker(value) && !strings.Contains(value, "://") {
			return redactor.Marker(value)
		}
		return value
	}
	shown := *given
	shown.Method, shown.Body = methodOf(given), redactor.String(given.Body)
	if path, query, found := strings.Cut(given.URL, "?"); found {
		parameters := strings.Split(query, "&")
		for i, parameter := range parameters {
			if name, value, found := strings.Cut(parameter, "="); found {
				parameters[i] = name + "=" + hide(name, value)
			}
		}
		shown.URL = path + "?" + strings.Join(parameters, "&")
	}
	shown.URL = redactor.String(shown.URL)
	if raw, err := base64.StdEncoding.DecodeString(given.Base64); err == nil {
		shown.Base64 = base64.StdEncoding.EncodeToString([]byte(redactor.String(string(raw))))
	}
	shown.Headers = map[string]string{}
	for name, value := range given.Headers {
		if !strings.EqualFold(name, "idempotency-key") { // which is only named like a secret
			value = hide(name, value)
		}
		shown.Headers[name] = redactor.String(value)
	}
	return &shown
}

// holdsMarker is true of a value that names a secret of the prompt, whose own marker must stay.
func holdsMarker(value string) bool {
	for range redact.Markers(value) {
		return true
	}
	return false
}

// describe returns a request's first line, and the rest of it, for a person who is to approve it.
func describe(shown *wire.FetchRequest) (summary, input string) {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(shown.Headers)) {
		fmt.Fprintf(&text, "%s: %s\n", name, shown.Headers[name])
	}
	if shown.Base64 != "" {
		text.WriteString("\n(in base64) " + shown.Base64)
	} else if shown.Body != "" {
		text.WriteString("\n" + shown.Body)
	}
	return shown.Method + " " + shown.URL, strings.Trim(text.String(), "\n")
}

package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// A Challenge is what a server's WWW-Authenticate header asks for.
type Challenge struct {
	// Bearer is whether it names OAuth's scheme at all.
	Bearer bool
	// InsufficientScope is whether the token is good, but does not allow the request.
	InsufficientScope bool
	Scopes            []string
	MetadataURL       string
}

// ChallengeOf reads the challenge in a response's header.
func ChallengeOf(header http.Header) Challenge {
	all, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // the well-known addresses remain
	for _, c := range all {
		if c.Scheme == "bearer" {
			return Challenge{true, c.Params["error"] == "insufficient_scope", strings.Fields(c.Params["scope"]), c.Params["resource_metadata"]}
		}
	}
	return Challenge{}
}

// A RefreshError is why a request was given up: its token is stale, and no other could be had.
type RefreshError struct{ error }

// Send sends a request with the account's token, if it has one. It reads the record
// each time, so a login or logout in another terminal takes effect at once.
// A request that is refused with 401 was not acted on, and is sent once more after a refresh.
func (a Account) Send(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	ctx := request.Context()
	record, err := a.Load()
	if err != nil {
		return nil, RefreshError{err}
	}
	var failure error
	mayRefresh := record.canRefresh()
	// A goodbye is not worth keeping the process for a refresh.
	if request.Method == http.MethodDelete {
		mayRefresh = false
	} else if record.refreshIsDue() {
		fresh, err := a.refresh(ctx, record)
		if mayRefresh, failure = false, err; err == nil { // or else the old token may do for a little longer
			record = fresh
		}
	}
	response, err := next.RoundTrip(withToken(request, record.AccessToken))
	if err == nil && response.StatusCode == http.StatusUnauthorized && mayRefresh {
		if record, failure = a.refresh(ctx, record); failure == nil && record.AccessToken != "" {
			_ = response.Body.Close()
			again := withToken(request, record.AccessToken)
			if request.GetBody != nil {
				if again.Body, err = request.GetBody(); err != nil {
					return nil, err
				}
			}
			response, err = next.RoundTrip(again)
		}
	}
	if err != nil {
		return nil, err
	}
	if failure != nil && response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close()
		return nil, RefreshError{failure}
	}
	if scopes := ChallengeOf(response.Header).Scopes; len(scopes) > 0 && request.Method == http.MethodPost && response.StatusCode >= http.StatusBadRequest {
		_, _ = a.update(ctx, func(r *Record) error { // the refusal matters more, and names the scopes too
			r.NeededScopes = union(r.NeededScopes, scopes)
			return nil
		})
	}
	return response, nil
}

func withToken(request *http.Request, token string) *http.Request {
	request = request.Clone(request.Context())
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// DefaultOwner holds a server's one unnamed token, whatever that is from one start to the next.
const DefaultOwner = "default"

// MetricsReader names the token that reads /metrics, and nothing else. The metrics
// cover all owners, so no owner may read them but a [DefaultOwner] who is alone.
const MetricsReader = "metrics"

// An owner is the holder of a token. Each has their own bounds, so none can use up another's.
type owner struct {
	name string

	requests, streams, uploads semaphore
	downloads                  semaphore // of workspaces and diffs
	bodies                     semaphore // large JSON bodies in memory
	submitting                 semaphore // from counting the queue to adding to it
}

// owners are found by the digest of their token.
type owners map[[sha256.Size]byte]*owner

func newOwners(tokens map[string]string) (owners, error) {
	byDigest := owners{}
	for _, name := range slices.Sorted(maps.Keys(tokens)) {
		token := tokens[name]
		digest := sha256.Sum256([]byte(token))
		switch {
		case !isName(name):
			return nil, fmt.Errorf("owner %q: a name is up to 64 lower-case letters, digits, - and _", name)
		case token == "" || strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
			return nil, fmt.Errorf("owner %s: a token is printable ASCII, with no spaces", name)
		case byDigest[digest] != nil:
			return nil, fmt.Errorf("owners %s and %s have the same token; give each their own", byDigest[digest].name, name)
		}
		byDigest[digest] = &owner{
			name:     name,
			requests: make(semaphore, 1024), streams: make(semaphore, 256), uploads: make(semaphore, 2), bodies: make(semaphore, 8), submitting: make(semaphore, 1),
			downloads: make(semaphore, 8),
		}
	}
	return byDigest, nil
}

// isName reports whether text is 1 to 64 lower-case letters, digits, - and _.
func isName(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "0123456789abcdefghijklmnopqrstuvwxyz-_") == ""
}

// bearerDigest returns the digest of a request's token, or zero if it has none. Tokens are compared
// only by digest, so the time that it takes gives away nothing of a token, not even its length.
func bearerDigest(r *http.Request) (digest [sha256.Size]byte) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token != "" && strings.EqualFold(scheme, "Bearer") {
		digest = sha256.Sum256([]byte(token))
	}
	return digest
}

// RequireToken guards a handler that is served without a [Server], such as a worker's metrics. It answers
// 401 unless the request has the header "Authorization: Bearer " and the token. An empty token lets no one in.
func RequireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if bearerDigest(r) != sha256.Sum256([]byte(token)) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token, as the header Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// mayUse keeps the metrics and the rest of the API apart.
func (s *Server) mayUse(who *owner, path string) error {
	switch metrics, reader := path == "/metrics", who.name == MetricsReader; {
	case reader && !metrics:
		return refuse(http.StatusForbidden, "this token only reads /metrics")
	case metrics && !reader && (s.shared || who.name != DefaultOwner):
		return refuse(http.StatusForbidden, "the metrics cover all owners, so they take the token of the owner %q", MetricsReader)
	}
	return nil
}

// A semaphore bounds how many of something go on at once.
type semaphore chan struct{}

func (s semaphore) tryAcquire(things string) error {
	select {
	case s <- struct{}{}:
		return nil
	default:
		return refuse(http.StatusTooManyRequests, "you have %d %s under way, which is the limit; try again when one is done", cap(s), things)
	}
}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

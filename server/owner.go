package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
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
	name   string
	digest [sha256.Size]byte

	requests, streams, uploads gate
	bodies                     gate // large JSON bodies in memory
	admitting                  gate // from counting the queue to adding to it
}

func newOwners(tokens map[string]string) (owners []*owner, err error) {
	holders := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(tokens)) {
		token := tokens[name]
		switch {
		case name == "" || len(name) > 64 || strings.Trim(name, idLetters+"-_") != "":
			return nil, fmt.Errorf("owner %q: a name is up to 64 lower-case letters, digits, - and _", name)
		case token == "" || strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
			return nil, fmt.Errorf("owner %s: a token is printable ASCII, with no spaces", name)
		case holders[token] != "":
			return nil, fmt.Errorf("owners %s and %s have the same token; give each their own", holders[token], name)
		}
		holders[token] = name
		owners = append(owners, &owner{
			name: name, digest: sha256.Sum256([]byte(token)),
			requests: make(gate, 1024), streams: make(gate, 256), uploads: make(gate, 2), bodies: make(gate, 8), admitting: make(gate, 1),
		})
	}
	return owners, nil
}

// authenticate compares digests, so that its time gives away not even a token's length.
func (s *Server) authenticate(r *http.Request) (who *owner) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	for _, candidate := range s.owners {
		if subtle.ConstantTimeCompare(digest[:], candidate.digest[:]) == 1 {
			who = candidate
		}
	}
	return who
}

// mayUse keeps the metrics and the rest of the API apart.
func (s *Server) mayUse(who *owner, path string) error {
	switch metrics, reader := path == "/metrics", who.name == MetricsReader; {
	case reader && !metrics:
		return refuse(http.StatusForbidden, "this token only reads /metrics")
	case metrics && !reader && (s.shared || who.name != DefaultOwner):
		return refuse(http.StatusForbidden, "the metrics cover all owners, so they take the token of [server.owner.%s]", MetricsReader)
	}
	return nil
}

// A gate bounds how many of something go on at once.
type gate chan struct{}

func (g gate) enter(things string) error {
	select {
	case g <- struct{}{}:
		return nil
	default:
		return refuse(http.StatusTooManyRequests, "you have %d %s under way, which is the limit; try again when one is done", cap(g), things)
	}
}

func (g gate) await(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

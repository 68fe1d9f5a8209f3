package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const (
	requestTimeout   = 20 * time.Second
	maxMetadataBytes = 1 << 20
)

// newHTTPClient returns a client for OAuth's own requests, which carry none of the user's headers.
func newHTTPClient(transport http.RoundTripper) *http.Client {
	const maxRedirects = 5
	return &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !sameOrigin(next.URL, earlier[0].URL) || len(earlier) > maxRedirects {
			return errors.New("it redirects to another origin, or in a loop")
		}
		return nil
	}}
}

// discoveryTransport lets a server on a private network have its authorization server there.
// For any other it is nil, with which the SDK keeps discovery away from such networks.
func discoveryTransport(ctx context.Context, server *url.URL) http.RoundTripper {
	shared := netip.MustParsePrefix("100.64.0.0/10") // as VPNs use
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname())
	isPublic := func(ip netip.Addr) bool { return !ip.IsLoopback() && !ip.IsPrivate() && !shared.Contains(ip.Unmap()) }
	if len(addresses) == 0 || slices.ContainsFunc(addresses, isPublic) {
		return nil
	}
	return http.DefaultTransport
}

// A resource is what a token is for: the server's URL, or one above it that its metadata names.
type resource struct {
	url         *url.URL
	metadataURL string // empty for a server from before there was such metadata
	issuer      string
	scopes      []string
}

// findResource reads the server's metadata ahead of the SDK. That wants the resource spelled
// just as the user's URL is, and at any difference silently guesses at the endpoints.
func findResource(ctx context.Context, client *http.Client, server *url.URL, challenge Challenge) (resource, error) {
	origin := server.Scheme + "://" + server.Host
	found := resource{url: &url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path, RawPath: server.RawPath}, issuer: origin}
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	candidates := []string{wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown}
	if named, err := url.Parse(challenge.MetadataURL); err == nil && named.Host != "" {
		if !sameOrigin(named, server) { // only the SDK's guarded client goes there
			metadata, err := oauthex.GetProtectedResourceMetadata(ctx, challenge.MetadataURL, found.url.String(), client)
			if err != nil {
				return found, err
			}
			return describedBy(metadata, challenge.MetadataURL, server)
		}
		candidates = slices.Insert(candidates, 0, challenge.MetadataURL)
	}
	for _, candidate := range slices.Compact(candidates) {
		if metadata, err := getMetadata(ctx, client, candidate); err != nil {
			return found, err
		} else if metadata != nil {
			return describedBy(metadata, candidate, server)
		}
	}
	return found, nil
}

// getMetadata returns nil if there is none at the address.
func getMetadata(ctx context.Context, client *http.Client, address string) (*oauthex.ProtectedResourceMetadata, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var metadata oauthex.ProtectedResourceMetadata
	if response.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(&metadata) == nil && metadata.Resource != "" {
		return &metadata, nil
	}
	return nil, nil
}

// describedBy refuses metadata of another resource, by which a server could get a token that is good elsewhere.
func describedBy(metadata *oauthex.ProtectedResourceMetadata, metadataURL string, server *url.URL) (resource, error) {
	named, err := url.Parse(metadata.Resource)
	if err != nil || !sameOrigin(named, server) || !strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/") {
		return resource{}, fmt.Errorf("its metadata is for another resource, %q; if you trust that, put it in url", metadata.Resource)
	}
	if len(metadata.AuthorizationServers) == 0 {
		return resource{}, errors.New("its metadata names no authorization server")
	}
	issuer := metadata.AuthorizationServers[0]
	if address, err := url.Parse(issuer); err != nil || !isSecure(address) {
		return resource{}, fmt.Errorf("its authorization server, %q, does not use HTTPS", issuer)
	}
	return resource{named, metadataURL, issuer, metadata.ScopesSupported}, nil
}

func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(host(a), host(b))
}

// isSecure reports whether what is sent to an address stays between this machine and it.
func isSecure(address *url.URL) bool {
	return address.Scheme == "https" || address.Scheme == "http" && isLoopback(address)
}

func isLoopback(address *url.URL) bool {
	return strings.EqualFold(address.Hostname(), "localhost") || net.ParseIP(address.Hostname()).IsLoopback()
}

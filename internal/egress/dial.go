package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

const (
	dialTimeout = 30 * time.Second
	// headStart is how long an address has to answer before the next is tried as well.
	headStart = 300 * time.Millisecond
)

func newTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{DialContext: dial, DisableCompression: true, MaxIdleConns: 32, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: dialTimeout, MaxResponseHeaderBytes: 1 << 20}
}

// Dial connects to HOST:PORT, through the user's proxy if there is one for it. If that
// is not allowed the error is a [*Refusal], and the name has not even been looked up.
func (g *Gate) Dial(ctx context.Context, address string) (net.Conn, error) {
	to, err := parseDestination(address)
	if err != nil {
		return nil, err
	}
	if err := g.permit(to, ""); err != nil {
		return nil, err
	}
	scheme := "https"
	if to.port == 80 {
		scheme = "http"
	}
	upstream, err := g.upstreamOf(&http.Request{URL: &url.URL{Scheme: scheme, Host: to.String()}})
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return g.dialDirect(ctx, "tcp", to.String())
	}
	g.noteReached(to)
	return g.tunnel(ctx, upstream, to)
}

// RoundTrip makes the gate an [http.RoundTripper], with the checks of [Gate.Dial].
func (g *Gate) RoundTrip(request *http.Request) (*http.Response, error) {
	to, transport, err := g.route(request)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	if transport == g.proxied {
		g.noteReached(to)
		return hideLogin(transport.RoundTrip(request))
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		g.noteReached(to) // perhaps on a connection from before the last report
	}
	return response, err
}

// Permit is the check by name that [Gate.RoundTrip] begins with. It looks nothing up.
func (g *Gate) Permit(target *url.URL) error {
	to, err := destinationOf(target)
	if err != nil {
		return err
	}
	return g.permit(to, "")
}

func (g *Gate) route(request *http.Request) (pattern, *http.Transport, error) {
	to, err := destinationOf(request.URL)
	if err == nil {
		err = g.permit(to, "")
	}
	if err != nil {
		return to, nil, err
	}
	upstream, err := g.upstreamOf(request)
	if upstream == nil {
		return to, g.direct, err
	}
	if upstream.User != nil && (request.Method == http.MethodTrace || request.Method == "TRACK") {
		return to, nil, errors.New("a TRACE request would show the login of the user's proxy")
	}
	return to, g.proxied, nil
}

func destinationOf(target *url.URL) (pattern, error) {
	port, known := map[string]string{"http": "80", "https": "443"}[target.Scheme]
	if !known {
		return pattern{}, errors.New("only http:// and https:// addresses can be reached")
	}
	return parseDestination(net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)))
}

// dialDirect resolves a permitted name once, and dials only the addresses that it has checked.
func (g *Gate) dialDirect(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := parseDestination(address)
	if err != nil {
		return nil, err
	}
	addresses, err := g.resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	conn, err := g.dialAny(ctx, addresses)
	if err == nil {
		g.noteReached(to)
	}
	return conn, err
}

func (g *Gate) resolve(ctx context.Context, to pattern) (usable []pattern, err error) {
	if _, err := netip.ParseAddr(to.host); err == nil {
		return []pattern{to}, nil
	}
	if to.isLocalhost() {
		return []pattern{{host: "127.0.0.1", port: to.port}, {host: "::1", port: to.port}}, nil
	}
	found, err := g.options.Resolve(ctx, to.host)
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no address", to.host))
	}
	var withheld []pattern
	for _, address := range found {
		address = address.Unmap().WithZone("")
		at := pattern{host: address.String(), port: to.port}
		if isPublic(address) || g.allows(at) || to.coveredBy(g.registries()) && !address.IsLinkLocalUnicast() {
			usable = append(usable, at)
		} else {
			withheld = append(withheld, at)
		}
	}
	if len(usable) > 0 {
		return usable, nil
	}
	return withheld[:1], g.permit(withheld[0], to.host)
}

// dialAny returns the first connection, so that a network that drops IPv6 costs little.
func (g *Gate) dialAny(ctx context.Context, addresses []pattern) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connected, failed := make(chan net.Conn), make(chan error, len(addresses))
	var failures []error
	for waiting := slices.Clone(addresses); len(failures) < len(addresses); {
		if len(waiting) > 0 {
			go func(to pattern) {
				conn, err := g.options.Dial(ctx, "tcp", to.String())
				if err != nil {
					failed <- err
					return
				}
				select {
				case connected <- conn:
				case <-ctx.Done():
					_ = conn.Close()
				}
			}(waiting[0])
			waiting = waiting[1:]
		}
		select {
		case conn := <-connected:
			return conn, nil
		case err := <-failed:
			failures = append(failures, err)
		case <-time.After(headStart):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, failures[0]
}

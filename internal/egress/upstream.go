package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// upstreamOf returns the user's proxy for a request, or nil to go direct.
func (g *Gate) upstreamOf(request *http.Request) (*url.URL, error) {
	config := g.options.Upstream
	setting := config.HTTPSProxy
	if request.URL.Scheme == "http" {
		setting = config.HTTPProxy
	}
	if !strings.Contains(setting, "://") {
		setting = "http://" + setting
	}
	if _, err := url.Parse(setting); err != nil { // which quotes the login, and which ProxyFunc would pass over
		return nil, fmt.Errorf("the user's %s_PROXY is not a valid URL", strings.ToUpper(request.URL.Scheme))
	}
	return config.ProxyFunc()(request.URL)
}

// hideLogin drops the error pages of the user's proxy, which may quote the request with its login.
func hideLogin(response *http.Response, err error) (*http.Response, error) {
	if err != nil || response.StatusCode != http.StatusProxyAuthRequired && response.Header.Get("X-Squid-Error") == "" {
		return response, err
	}
	_ = response.Body.Close()
	return nil, upstreamError(response.StatusCode)
}

// An upstreamError is the status with which the user's proxy turned a request down.
type upstreamError int

func (e upstreamError) Error() string {
	return fmt.Sprintf("the user's own proxy answered %d %s", int(e), http.StatusText(int(e)))
}

// tunnel has the user's proxy connect to a destination, by its name.
func (g *Gate) tunnel(ctx context.Context, upstream *url.URL, to pattern) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	port, speaksHTTP := map[string]string{"http": "80", "https": "443"}[upstream.Scheme]
	if !speaksHTTP {
		socks, err := proxy.FromURL(upstream, dialer(g.options.Dial))
		if withContext, ok := socks.(proxy.ContextDialer); ok && err == nil {
			return withContext.DialContext(ctx, "tcp", to.String())
		}
		return nil, errors.New("the user's own proxy is not http://, https:// or socks5://")
	}
	conn, err := g.options.Dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("the user's own proxy: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	rest, err := connect(conn, upstream.User, to.String())
	if !keepOpen() || err != nil {
		_ = conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return &bufferedConn{conn, rest}, nil
}

// connect sends CONNECT, and returns what follows the answer.
func connect(conn net.Conn, login *url.Userinfo, address string) (io.Reader, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if login != nil {
		password, _ := login.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, fmt.Errorf("the user's own proxy: %w", err)
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, errors.New("the user's own proxy gave no answer in HTTP")
	}
	if response.StatusCode/100 != 2 {
		return nil, upstreamError(response.StatusCode)
	}
	return reader, nil
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

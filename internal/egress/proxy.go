package egress

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"
)

// maxConnections keeps a command from using up the host's file descriptors. More wait their turn.
const maxConnections = 512

// A Proxy serves a gate to commands, for HTTP and CONNECT.
type Proxy struct {
	Gate *Gate
	// Loopback dials a port of the commands' own loopback. That is what they get by
	// "localhost", unless nothing listens there and the host's own port is allowed.
	Loopback func(ctx context.Context, port int) (net.Conn, error)
	// Explain words a refusal for the command that gets it.
	Explain func(Refusal) string
}

// Serve answers on a listener in the background. Stop closes that, and every connection.
func (p *Proxy) Serve(listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	local := newTransport(func(ctx context.Context, _, address string) (net.Conn, error) { return p.dial(ctx, address) })
	local.DisableKeepAlives = true
	forwarder := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery }, // as it was sent, however odd
		Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
			if to, err := destinationOf(request.URL); err == nil && to.isLoopback() {
				return local.RoundTrip(request)
			}
			return p.Gate.RoundTrip(request)
		}),
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, err) },
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodConnect {
				p.connect(ctx, w, request.Host)
				return
			}
			w.Header()["Content-Type"] = nil // or one would be guessed
			forwarder.ServeHTTP(w, request)
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          quiet,
	}
	go func() { _ = server.Serve(&limitedListener{listener, ctx.Done(), make(chan struct{}, maxConnections)}) }()
	return func() {
		cancel()
		_, _ = server.Close(), listener.Close()
		p.Gate.CloseIdleConnections()
	}
}

func (p *Proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	if to, err := parseDestination(address); err == nil && to.isLoopback() {
		if conn, err := p.Loopback(ctx, to.port); err == nil {
			return conn, nil
		}
	}
	return p.Gate.Dial(ctx, address)
}

func (p *Proxy) connect(ctx context.Context, w http.ResponseWriter, address string) {
	far, err := p.dial(ctx, address)
	if err != nil {
		p.fail(w, err)
		return
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = far.Close()
		return
	}
	_, _ = near.Write([]byte("HTTP/1.1 200 Connection established\r\n\r\n"))
	relay(ctx, &bufferedConn{near, buffered.Reader}, far)
}

// fail refuses with 403, which package managers do not try again.
func (p *Proxy) fail(w http.ResponseWriter, err error) {
	w.Header().Set("Connection", "close")
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		http.Error(w, "rssrun's sandbox: "+p.Explain(*refusal), http.StatusForbidden)
		return
	}
	status := http.StatusBadGateway
	if theirs, _ := errors.AsType[upstreamError](err); theirs == http.StatusForbidden || theirs == http.StatusProxyAuthRequired {
		status = http.StatusForbidden
	}
	http.Error(w, "rssrun's proxy: "+err.Error(), status)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// A limitedListener is netutil.LimitListener, with connections that can still be half closed.
type limitedListener struct {
	net.Listener
	closed <-chan struct{}
	slots  chan struct{}
}

func (l *limitedListener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.closed:
		return nil, net.ErrClosed
	}
	release := sync.OnceFunc(func() { <-l.slots })
	conn, err := l.Listener.Accept()
	if err != nil {
		release()
		return nil, err
	}
	return &limitedConn{conn, release}, nil
}

type limitedConn struct {
	net.Conn
	release func()
}

func (c *limitedConn) CloseWrite() error { return closeWrite(c.Conn) }

func (c *limitedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

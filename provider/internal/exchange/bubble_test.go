package exchange

import (
	"context"
	"net"
	"net/http"
	"testing"

	"github.com/rssrun/rssrun/provider"
)

// connectInBubble returns a client of handler that uses no socket, so that the
// clock of a synctest bubble moves on whenever both ends wait, and only then.
func connectInBubble(t *testing.T, endpoint provider.Endpoint, handler http.HandlerFunc) *Client {
	listener := make(pipeListener)
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it fails once it is closed
	t.Cleanup(func() { server.Close() })

	transport := newTransport()
	transport.Proxy, transport.DialContext = nil, listener.dial
	t.Cleanup(transport.CloseIdleConnections)
	endpoint.BaseURL, endpoint.HTTPClient = "http://127.0.0.1", &http.Client{Transport: transport}
	return newClient(t, endpoint)
}

type pipeListener chan net.Conn

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l <- far
	return near, nil
}

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

package exchange

import (
	"context"
	"io"
	"net"
	"time"
)

// pieces is a request's body, mostly messages that earlier requests sent too.
type pieces struct{ net.Buffers }

func (*pieces) Close() error { return nil }

// A gatheringConn hands a body's pieces straight to the kernel. Package http
// would copy them through a small buffer, with a system call for each fill.
// BenchmarkLongHistory in package openai shows the gain, in user CPU time.
// Under TLS the copy is needed, and this is never asked.
type gatheringConn struct{ *net.TCPConn }

func dialGathering(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		return gatheringConn{tcp}, nil
	}
	return conn, err
}

func (c gatheringConn) ReadFrom(source io.Reader) (int64, error) {
	if limited, ok := source.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*pieces); ok { // whose limit is its own length
			written, err := body.WriteTo(c.TCPConn)
			limited.N -= written
			return written, err
		}
	}
	return c.TCPConn.ReadFrom(source)
}

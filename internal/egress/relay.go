package egress

import (
	"context"
	"io"
	"net"
	"sync"
)

// A bufferedConn is a connection of which some has been read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c *bufferedConn) CloseWrite() error          { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// relay copies both ways until both have ended, or ctx has, and closes the connections.
func relay(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil {
			closeBoth()
		}
		_ = closeWrite(to)
	}
	var other sync.WaitGroup
	other.Go(func() { pass(a, b) })
	pass(b, a)
	other.Wait()
}

// Forward joins each connection that a listener accepts to one from dial, until the
// listener is closed. The connections end with ctx.
func Forward(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	for {
		outer, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if inner, err := dial(ctx); err == nil {
				relay(ctx, outer, inner)
			}
			_ = outer.Close()
		}()
	}
}

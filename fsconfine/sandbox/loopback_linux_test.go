package sandbox

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// serve starts a command that accepts one connection, and returns its port.
func (w *world) serve(address string) (*Process, int) {
	os.Remove(w.path("ws/address"))
	p := w.spawn("$trick listen tcp "+address, nil)
	var bound netip.AddrPort
	w.until("it listens", func() bool {
		text, _ := os.ReadFile(w.path("ws/address"))
		bound, _ = netip.ParseAddrPort(strings.TrimSpace(string(text)))
		return bound.IsValid()
	})
	return p, int(bound.Port())
}

func TestTheHostListensAndDialsOnTheRunsLoopback(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		listener, err := w.Listen()
		w.must(err)
		defer listener.Close()
		if w.tier == TierLandlock {
			stranger, err := net.Dial("tcp", listener.Addr().String())
			w.must(err)
			stranger.Close()
		}
		w.allows("$trick send tcp " + listener.Addr().String())
		conn, err := listener.Accept()
		w.must(err)
		if got, err := io.ReadAll(conn); string(got) != "x" {
			w.Errorf("accepted a connection that sent %q (%v)", got, err)
		}
		conn.Close()

		p, port := w.serve("127.0.0.1:0")
		conn, err = w.Dial(w.Context(), port)
		w.must(err)
		conn.Close()
		_, err = p.Wait()
		w.must(err)

		hosts, err := net.Listen("tcp", "127.0.0.1:0")
		w.must(err)
		defer hosts.Close()
		if _, err := w.Dial(w.Context(), hosts.Addr().(*net.TCPAddr).Port); !errors.Is(err, unix.ECONNREFUSED) {
			w.Errorf("dialling the host's port gave %v", err)
		}
	})
}

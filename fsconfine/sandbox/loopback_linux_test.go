package sandbox

import (
	"errors"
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
		if w.tier != TierNamespaces {
			w.Skip("the second tier has socket pairs only")
		}
		w.start(Config{})
		listener, err := w.Listen()
		w.must(err)
		defer listener.Close()
		w.allows("$trick send tcp " + listener.Addr().String())
		conn, err := listener.Accept()
		w.must(err)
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

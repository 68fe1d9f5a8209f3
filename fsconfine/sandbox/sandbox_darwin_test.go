package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
)

// A mac is a real sandbox round the folder ws, whose parent holds the test's other files.
type mac struct {
	*testing.T
	*Sandbox
	ws string
}

func newMac(t *testing.T, network bool) mac {
	root := t.TempDir() // which is behind the link /var
	in := func(name string) string { return filepath.Join(root, name) }
	for _, name := range []string{"secret", "docs/page", "ws/app/.env", "ws/.git/config", "ws/later"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(in(name)), 0o755), os.WriteFile(in(name), []byte("original"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	box, err := Start(t.Context(), network, func() (Config, error) {
		return Config{Read: []string{"/usr", "/bin", "/etc", in("docs")}, Write: []string{in("ws")},
			ReadOnly: []string{in("ws/.git/config"), in("ws/missing")}, Hidden: []string{in("ws/app/.env")}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return mac{t, box, in("ws")}
}

func (m mac) expect(allowed bool, scripts ...string) {
	m.Helper()
	for _, script := range scripts {
		p, err := m.Spawn(Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Dir: m.ws, Env: []string{"PATH=/usr/bin:/bin"}})
		if err != nil {
			m.Fatal(err)
		}
		// 127 is a missing program, which proves nothing.
		if exit, err := p.Wait(); err != nil || exit.Signal != 0 || exit.Code == 127 || (exit.Code == 0) != allowed {
			m.Errorf("%s: got %+v, %v, but allowed is %t", script, exit, err, allowed)
		}
	}
}

func TestOnlyGrantedPathsAreReachable(t *testing.T) {
	m := newMac(t, false)
	m.expect(true, "cat ../docs/page .git/config later", "mkdir a && echo > a/b && ln a/b a/c && mv a d && rm -r d",
		"echo > .git/index", "echo > /dev/null", "head -c1 /dev/urandom", "id -un", "sleep 60 & kill $!")
	m.expect(false, "cat ../secret", `cat "/System/Volumes/Data$(pwd -P)/../secret"`, "ln -s ../secret s && cat s", "ln ../secret mine",
		"echo > ../docs/page", "chmod 600 ../docs/page", "touch ../new", "mv ../ws ../moved", fmt.Sprint("kill -0 ", os.Getpid()))
}

func TestProtectedPathsHold(t *testing.T) {
	m := newMac(t, false)
	if err := m.Protect(Protection{Hidden: []string{filepath.Join(m.ws, "later")}}); err != nil {
		t.Fatal(err)
	}
	m.expect(false, "cat app/.env", "cat APP/.ENV", "cp -c app/.env x", "ln app/.env x", "mv app x", "cat later",
		"echo > .git/config", "echo > .GIT/CONFIG", "rm .git/config", "ln .git/config x", "mv .git x", "echo > missing")
}

func TestTheHostsSocketsAreOutOfReach(t *testing.T) {
	for _, network := range []bool{false, true} {
		m := newMac(t, network)
		connect := func(listener net.Listener, err error) string {
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { listener.Close() })
			if address, ok := listener.Addr().(*net.TCPAddr); ok {
				return fmt.Sprint("nc -z 127.0.0.1 ", address.Port)
			}
			return "nc -w 1 -U " + listener.Addr().String()
		}
		t.Chdir(m.ws) // the whole path is too long for a socket
		m.expect(false, connect(net.Listen("unix", "socket")))
		m.expect(network, connect(net.Listen("tcp", "127.0.0.1:0")))
		if !network {
			m.expect(true, connect(m.Listen()))
		}
	}
}

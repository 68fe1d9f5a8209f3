package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

var loopbackAddresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// A socketRequest asks the helper for a TCP socket on the run's loopback.
type socketRequest struct {
	Dial netip.AddrPort // if this is not valid, the socket listens
	// Claim, if set, asks for no socket, but whether the run made this connection.
	Claim *connection
}

// Listen returns a listener on a free port of 127.0.0.1, as commands see that address. It accepts
// only the connections of this sandbox's commands. The caller closes it. It fails if the sandbox has the host's network.
func (s *Sandbox) Listen() (net.Listener, error) {
	file, err := s.socket(socketRequest{})
	if err != nil {
		return nil, fmt.Errorf("listening in the sandbox: %w", err)
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil || s.Tier() == TierNamespaces {
		return listener, err
	}
	return sharedListener{listener, s}, nil
}

// A sharedListener is on the machine's real loopback, and turns away whoever is not of the run.
type sharedListener struct {
	net.Listener
	sandbox *Sandbox
}

func (l sharedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || l.sandbox.made(conn) {
			return conn, err
		}
		conn.Close()
	}
}

func (s *Sandbox) made(conn net.Conn) bool {
	from, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // an invalid one matches nothing
	to, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	s.spawning.Lock()
	defer s.spawning.Unlock()
	reply, err := s.ask(request{Socket: &socketRequest{Claim: &connection{from, to}}})
	return err == nil && reply.Errno == 0
}

// Dial connects to the port on which a command listens, at 127.0.0.1 or else at ::1. If none does,
// the error is [unix.ECONNREFUSED], whatever the host has there. It fails if the sandbox has the host's network.
func (s *Sandbox) Dial(ctx context.Context, port int) (conn net.Conn, err error) {
	if port < 1 || port > math.MaxUint16 {
		return nil, fmt.Errorf("%d is not a port", port)
	}
	for _, address := range loopbackAddresses {
		if conn, err = s.dial(ctx, netip.AddrPortFrom(address, uint16(port))); err == nil {
			return conn, nil
		} else if !errors.Is(err, unix.ECONNREFUSED) {
			break
		}
	}
	return nil, fmt.Errorf("connecting to port %d in the sandbox: %w", port, err)
}

func (s *Sandbox) dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	file, err := s.socket(socketRequest{Dial: to})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	raw, _ := file.SyscallConn() // fails only for a nil file
	var outcome error
	if err := raw.Write(func(fd uintptr) bool {
		outcome = connectOutcome(int(fd))
		return !errors.Is(outcome, unix.EINPROGRESS)
	}); err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	if outcome != nil {
		return nil, outcome
	}
	return net.FileConn(file)
}

// connectOutcome says how a connect that did not block has gone so far.
func connectOutcome(fd int) error {
	if errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR); err != nil {
		return err
	} else if errno != 0 {
		return unix.Errno(errno)
	}
	if connecting(fd) {
		return unix.EINPROGRESS
	}
	return nil
}

func connecting(fd int) bool {
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.State == unix.BPF_TCP_SYN_SENT
}

func (s *Sandbox) socket(r socketRequest) (*os.File, error) {
	if s.plan.Network {
		return nil, errors.New("it has the host's network, and no loopback of its own")
	}
	s.spawning.Lock()
	defer s.spawning.Unlock()
	reply, err := s.ask(request{Socket: &r})
	switch {
	case err != nil:
		return nil, err
	case reply.Errno != 0:
		return nil, reply.Errno
	case len(reply.fds) == 0:
		return nil, unix.EMFILE // the kernel dropped it
	}
	return os.NewFile(uintptr(reply.fds[0]), "socket"), nil
}

// serveSocket is the helper's side of [Sandbox.socket].
func (h *helper) serveSocket(r socketRequest) {
	reply := event{Kind: answered}
	if r.Claim != nil {
		if !h.board.claim(*r.Claim) {
			reply.Errno = unix.EACCES
		}
	} else if fd, err := h.openSocket(r.Dial); err == nil {
		defer unix.Close(fd)
		reply.fds = []int{fd}
	} else if !errors.As(err, &reply.Errno) {
		reply.Failure = err.Error()
	}
	h.tell(reply, nil)
}

func (h *helper) openSocket(to netip.AddrPort) (int, error) {
	family := unix.AF_INET
	if to.Addr().Is6() {
		family = unix.AF_INET6
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		if to.IsValid() {
			err = h.connect(fd, to)
		} else {
			err = h.listen(fd)
		}
		if err == nil || errors.Is(err, unix.EINPROGRESS) {
			return fd, nil
		}
		unix.Close(fd)
	}
	if family == unix.AF_INET6 { // on a machine without IPv6, nothing listens there
		err = unix.ECONNREFUSED
	}
	return -1, err
}

func (h *helper) listen(fd int) error {
	if err := unix.Bind(fd, socketAddress(netip.AddrPortFrom(loopbackAddresses[0], 0))); err != nil {
		return err
	}
	if h.board != nil {
		h.board.add(inodeOf(fd), true)
	}
	return unix.Listen(fd, unix.SOMAXCONN)
}

func (h *helper) connect(fd int, to netip.AddrPort) error {
	if h.board == nil {
		return unix.Connect(fd, socketAddress(to))
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		return err
	}
	if err := h.board.connect(fd, to); !errors.Is(err, unix.EINPROGRESS) {
		return err
	}
	watched, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		go func() {
			defer unix.Close(watched)
			h.board.await(watched, to)
		}()
	}
	return err
}

func socketAddress(a netip.AddrPort) unix.Sockaddr {
	if a.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: a.Addr().As4(), Port: int(a.Port())}
	}
	return &unix.SockaddrInet6{Addr: a.Addr().As16(), Port: int(a.Port())}
}

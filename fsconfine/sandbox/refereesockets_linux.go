package sandbox

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// madeSockets are the latest TCP and Unix sockets that the referee has made for commands. It keeps a duplicate of each, with
// which to connect it, and lets go as soon as it can: a duplicate keeps a socket open after the command has closed it.
type madeSockets struct {
	byInode map[uint64]*madeSocket
	order   []uint64 // oldest first
	most    int
}

type madeSocket struct {
	fd        int  // -1 once it is let go
	bound     bool // to a port of the kernel's choice
	connected bool
	isUnix    bool
	attempt   *attempt // a connect that had to wait
}

// An attempt holds a socket's duplicate for as long as it is connecting.
type attempt struct {
	mu        sync.Mutex
	fd        int // -1 once it has ended
	connected bool
}

func (s *madeSocket) beginAttempt() *attempt {
	s.attempt, s.fd = &attempt{fd: s.fd}, -1
	return s.attempt
}

func (a *attempt) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.connected = hasPeer(a.fd)
	unix.Close(a.fd)
	a.fd = -1
}

// progress answers a second connect, with which programs ask how the first has gone.
func (a *attempt) progress() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case connecting(a.fd):
		return unix.EALREADY
	case a.connected || hasPeer(a.fd):
		return unix.EISCONN
	}
	return unix.ECONNREFUSED
}

func newMadeSockets() *madeSockets {
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // cannot fail
	return &madeSockets{byInode: map[uint64]*madeSocket{}, most: int(min(files.Cur/2, 4096))}
}

func (m *madeSockets) add(fd int, isUnix bool) {
	inode := inodeOf(fd)
	m.byInode[inode], m.order = &madeSocket{fd: fd, isUnix: isUnix}, append(m.order, inode)
	if len(m.order) > m.most {
		m.byInode[m.order[0]].letGo()
		delete(m.byInode, m.order[0])
		m.order = m.order[1:]
	}
}

func (s *madeSocket) letGo() {
	if s != nil && s.fd >= 0 {
		unix.Close(s.fd)
		s.fd = -1
	}
}

// makeSocket ties an Internet socket to the loopback device, which a command cannot undo.
// So wherever it is bound, and if it listens unbound, no other machine reaches it.
func (r referee) makeSocket(q question) (theirs int64, err error) {
	family, kind := int(int32(q.arguments[0])), int(int32(q.arguments[1]))
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if family != unix.AF_UNIX {
		err = unix.BindToDevice(fd, "lo")
	}
	udp := kind&socketTypeMask == unix.SOCK_DGRAM
	if err == nil && udp {
		err = muteUDP(fd, family)
	}
	if err == nil {
		theirs, err = r.give(q, fd, kind&unix.SOCK_CLOEXEC)
	}
	if err != nil || udp {
		unix.Close(fd)
	} else {
		r.sockets.add(fd, family == unix.AF_UNIX)
	}
	return theirs, err
}

// decideForSocket never lets a connect continue, whatever its socket seems to be.
func (r referee) decideForSocket(q question) {
	switch {
	case q.call == unix.SYS_SETSOCKOPT && int32(q.arguments[1]) == unix.SOL_SOCKET: // see sharedLoopbackRules
		r.reply(q, 0, nil)
	case q.isUDP():
		r.reply(q, 0, answerForUDP(q))
	case q.call == unix.SYS_CONNECT:
		r.connect(q)
	case q.call == unix.SYS_BIND:
		r.bind(q)
	default:
		r.letContinue(q)
	}
}

// bind leaves it to Landlock where a socket file can be made. An abstract
// name is refused so that a server fails at once, where its clients would later.
func (r referee) bind(q question) {
	inode, _ := q.caller.socket(int(int32(q.arguments[0])))
	if socket := r.sockets.byInode[inode]; socket != nil && socket.isUnix {
		if _, err := readSocketPath(q); err != nil {
			r.reply(q, 0, err)
			return
		}
	} else if socket != nil {
		r.beforeBind(q, socket)
	}
	r.letContinue(q)
}

// beforeBind only lets go of duplicates, so nothing is risked if the call changes afterwards.
func (r referee) beforeBind(q question, socket *madeSocket) {
	address, err := readAddress(q)
	if err != nil {
		return
	}
	if address.Port() == 0 {
		socket.bound = true // it may yet connect
		return
	}
	socket.letGo()
	// Programs find a free port by binding to any, and closing that socket.
	for _, other := range r.sockets.byInode {
		if other.bound && other.fd >= 0 && localAddress(other.fd).Port() == address.Port() {
			other.letGo()
		}
	}
}

func (r referee) beforeListen(q question) {
	if inode, err := q.caller.socket(int(int32(q.arguments[0]))); err == nil && r.stillWaits(q) {
		r.sockets.byInode[inode].letGo()
		r.board.add(inode, false)
	}
}

// connect answers for itself, since a call that blocks may have to be answered later.
func (r referee) connect(q question) {
	switch socket, err := r.unconnectedSocket(q); {
	case err != nil:
		r.reply(q, 0, err)
	case socket.isUnix:
		r.connectUnix(q, socket)
	default:
		r.connectTCP(q, socket)
	}
}

func (r referee) unconnectedSocket(q question) (*madeSocket, error) {
	inode, err := q.caller.socket(int(int32(q.arguments[0])))
	switch socket := r.sockets.byInode[inode]; {
	case err != nil:
		return nil, err
	case socket != nil && socket.attempt != nil:
		return nil, socket.attempt.progress()
	case socket != nil && socket.connected:
		return nil, unix.EISCONN
	case socket == nil || socket.fd < 0:
		return nil, unix.EPERM
	default:
		return socket, nil
	}
}

func (r referee) connectTCP(q question, socket *madeSocket) {
	to, err := r.destination(q)
	if err == nil {
		err = r.board.connect(socket.fd, to)
	}
	switch {
	case err == nil:
		socket.connected = true
		socket.letGo()
	case errors.Is(err, unix.EINPROGRESS):
		waits := blocks(socket.fd)
		attempt := socket.beginAttempt()
		go func() {
			defer attempt.end()
			if r.board.await(attempt.fd, to); waits {
				r.reply(q, 0, connectOutcome(attempt.fd))
			}
		}()
		if waits {
			return
		}
	}
	r.reply(q, 0, err)
}

func (r referee) destination(q question) (to netip.AddrPort, err error) {
	if to, err = readAddress(q); err != nil {
		return to, err
	} else if !r.stillWaits(q) {
		return to, unix.EPERM
	}
	// To connect to no address in particular is to connect to this machine.
	switch address := to.Addr(); {
	case address == netip.IPv4Unspecified():
		to = netip.AddrPortFrom(loopbackAddresses[0], to.Port())
	case address == netip.IPv6Unspecified():
		to = netip.AddrPortFrom(netip.IPv6Loopback(), to.Port())
	case address.Unmap().IsUnspecified():
		to = netip.AddrPortFrom(netip.AddrFrom16(loopbackAddresses[0].As16()), to.Port())
	}
	return to, nil
}

// readAddress copies the address of a bind or a connect.
func readAddress(q question) (netip.AddrPort, error) {
	data, err := q.caller.read(q.arguments[1], int(min(uint32(q.arguments[2]), unix.SizeofSockaddrInet6)))
	if err != nil {
		return netip.AddrPort{}, err
	} else if len(data) < unix.SizeofSockaddrInet4 {
		return netip.AddrPort{}, unix.EINVAL
	}
	switch family, port := binary.NativeEndian.Uint16(data), binary.BigEndian.Uint16(data[2:]); {
	case family == unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(data[4:])), port), nil
	case family == unix.AF_INET6 && len(data) >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(data[8:])), port), nil
	}
	return netip.AddrPort{}, unix.EAFNOSUPPORT
}

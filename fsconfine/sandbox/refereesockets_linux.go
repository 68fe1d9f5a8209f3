package sandbox

import (
	"encoding/binary"
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

// madeSockets are the latest TCP sockets that the referee has made for commands. It keeps a duplicate of each, with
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
}

func newMadeSockets() *madeSockets {
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // cannot fail
	return &madeSockets{byInode: map[uint64]*madeSocket{}, most: int(min(files.Cur/2, 4096))}
}

func (m *madeSockets) add(fd int) {
	inode := inodeOf(fd)
	m.byInode[inode], m.order = &madeSocket{fd: fd}, append(m.order, inode)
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

// makeSocket ties the socket to the loopback device, which a command cannot undo.
// So wherever it is bound, and if it listens unbound, no other machine reaches it.
func (r referee) makeSocket(q question) (int64, error) {
	kind := int(int32(q.arguments[1]))
	fd, err := unix.Socket(int(int32(q.arguments[0])), kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	var theirs int64
	if err = unix.BindToDevice(fd, "lo"); err == nil {
		theirs, err = r.give(q, fd, kind&unix.SOCK_CLOEXEC)
	}
	if err != nil {
		unix.Close(fd)
		return 0, err
	}
	r.sockets.add(fd)
	return theirs, nil
}

// beforeBind only lets go of duplicates, so nothing is risked if the call changes afterwards.
func (r referee) beforeBind(q question) {
	inode, _ := q.caller.socket(int(int32(q.arguments[0])))
	socket := r.sockets.byInode[inode]
	address, err := readAddress(q)
	if socket == nil || err != nil {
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
	socket, to, err := r.connectArguments(q)
	if err != nil {
		r.reply(q, 0, err)
		return
	}
	switch err = r.board.connect(socket.fd, to); {
	case err == nil:
		socket.connected = true
		socket.letGo()
	case errors.Is(err, unix.EINPROGRESS):
		fd := socket.fd
		socket.fd, socket.connected = -1, true
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		blocks := flags&unix.O_NONBLOCK == 0
		go func() {
			defer unix.Close(fd)
			if r.board.await(fd, to); blocks {
				r.reply(q, 0, connectOutcome(fd))
			}
		}()
		if blocks {
			return
		}
	}
	r.reply(q, 0, err)
}

func (r referee) connectArguments(q question) (socket *madeSocket, to netip.AddrPort, err error) {
	inode, err := q.caller.socket(int(int32(q.arguments[0])))
	if err == nil {
		to, err = readAddress(q)
	}
	switch socket = r.sockets.byInode[inode]; {
	case err != nil:
		return nil, to, err
	case socket != nil && socket.connected:
		return nil, to, unix.EISCONN
	case socket == nil || socket.fd < 0 || !r.stillWaits(q):
		return nil, to, unix.EPERM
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
	return socket, to, nil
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

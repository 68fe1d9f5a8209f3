package sandbox

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// handshakePoll is well under the second after which the kernel tries a connection again.
const handshakePoll = 50 * time.Millisecond

// A switchboard connects sockets, on the loopback that the second tier shares
// with the whole machine, to the run's own listeners and to no others.
type switchboard struct {
	mu      sync.Mutex
	own     map[uint64]ownListener // by inode
	pruneAt int
	// expected counts the connections to the host's listeners that it has yet to accept.
	expected map[connection]int
	table    []tcpListener
	readAt   time.Time
}

type ownListener struct {
	since  time.Time
	ofHost bool // made by [Sandbox.Listen]
}

// A connection is named by its two ends.
type connection struct{ From, To netip.AddrPort }

func newSwitchboard() *switchboard {
	return &switchboard{own: map[uint64]ownListener{}, expected: map[connection]int{}}
}

// add counts a socket that listens, or is about to, as the run's.
func (b *switchboard) add(inode uint64, ofHost bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.own[inode] = ownListener{time.Now(), ofHost}
	if len(b.own) < b.pruneAt+1024 || b.refresh(0) != nil {
		return
	}
	listening := map[uint64]bool{}
	for _, l := range b.table {
		listening[l.inode] = true
	}
	atPaths, _ := unixListeners() // where they cannot be listed, none can be reached
	for _, l := range atPaths {
		listening[l.inode] = true
	}
	maps.DeleteFunc(b.own, func(inode uint64, l ownListener) bool { return time.Since(l.since) > time.Minute && !listening[inode] })
	b.pruneAt = len(b.own)
}

func (b *switchboard) owns(inode uint64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.own[inode].since.IsZero()
}

func (b *switchboard) refresh(maxAge time.Duration) (err error) {
	if now := time.Now(); now.Sub(b.readAt) >= maxAge {
		b.table, err = tcpListeners()
		b.readAt = now
	}
	return err
}

// look says who listens at an address: nobody, only the run, or some stranger.
func (b *switchboard) look(to netip.AddrPort, maxAge time.Duration) (inodes []uint64, stranger bool) {
	if b.refresh(maxAge) != nil {
		return nil, true
	}
	inodes = takers(b.table, to)
	return inodes, slices.ContainsFunc(inodes, func(inode uint64) bool { return b.own[inode].since.IsZero() })
}

// connect never blocks. After EINPROGRESS, the caller must call await.
func (b *switchboard) connect(fd int, to netip.AddrPort) error {
	address := socketAddress(to)
	if to = unmapped(to); !to.Addr().IsLoopback() {
		return unix.ENETUNREACH
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	inodes, stranger := b.look(to, 0)
	if stranger || len(inodes) == 0 {
		return unix.ECONNREFUSED
	}
	err := connectAtOnce(fd, address)
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return err
	}
	// The run's listener may have closed since the first look, and a stranger have taken its port.
	if _, stranger = b.look(to, 0); stranger {
		err = unix.ECONNREFUSED
	} else {
		err = connectOutcome(fd)
	}
	if err != nil && !errors.Is(err, unix.EINPROGRESS) {
		disconnect(fd)
	} else if b.own[inodes[0]].ofHost {
		b.expected[connection{localAddress(fd), to}]++
	}
	return err
}

// await follows a connection that found the listener's queue full. The kernel would try again
// whoever had the port by then, so the attempt ends when the run's listener does.
func (b *switchboard) await(fd int, to netip.AddrPort) {
	c := connection{localAddress(fd), unmapped(to)}
	for ; connecting(fd); time.Sleep(handshakePoll) {
		b.mu.Lock()
		inodes, stranger := b.look(c.To, handshakePoll)
		b.mu.Unlock()
		if stranger || len(inodes) == 0 && connecting(fd) {
			disconnect(fd)
		}
	}
	if !hasPeer(fd) {
		b.claim(c)
	}
}

// claim reports, once, that a connection to one of the host's listeners is the run's.
func (b *switchboard) claim(c connection) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := b.expected[c]
	if b.expected[c]--; count <= 1 {
		delete(b.expected, c)
	}
	return count > 0
}

func connectAtOnce(fd int, to unix.Sockaddr) error {
	if blocks(fd) {
		_ = unix.SetNonblock(fd, true)
		defer unix.SetNonblock(fd, false) //nolint:errcheck // cannot fail for an open socket
	}
	return unix.Connect(fd, to)
}

func blocks(fd int) bool {
	flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	return flags&unix.O_NONBLOCK == 0
}

func hasPeer(fd int) bool {
	_, err := unix.Getpeername(fd)
	return err == nil
}

func disconnect(fd int) {
	nowhere := unix.RawSockaddr{Family: unix.AF_UNSPEC}
	_, _, _ = unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nowhere)), unsafe.Sizeof(nowhere))
}

func localAddress(fd int) netip.AddrPort {
	switch address, _ := unix.Getsockname(fd); a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

func unmapped(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

func inodeOf(fd int) uint64 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat) // cannot fail for an open socket
	return stat.Ino
}

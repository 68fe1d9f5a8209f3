package sandbox

import (
	"errors"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// muteUDP leaves a UDP socket unable to send or receive, for good. Each datagram names its address where a
// filter cannot look, so none may pass. Such a socket still serves to list interfaces, and as Gradle's idle port.
func muteUDP(fd, family int) error {
	if !shutdownStopsDatagrams() {
		return unix.EPERM
	}
	_ = unix.Shutdown(fd, unix.SHUT_WR) // takes effect, though it complains that there is no peer
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	anywhere := netip.IPv4Unspecified()
	if family == unix.AF_INET6 {
		anywhere = netip.IPv6Unspecified()
	}
	return errors.Join(
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1),
		// Once bound, it cannot be made to share a port of the host's and swallow its datagrams.
		unix.Bind(fd, socketAddress(netip.AddrPortFrom(anywhere, 0))))
}

// shutdownStopsDatagrams tries it on a socket that sends to itself, since no manual promises it.
var shutdownStopsDatagrams = sync.OnceValue(func() bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if unix.Bind(fd, socketAddress(netip.AddrPortFrom(loopbackAddresses[0], 0))) != nil {
		return false
	}
	_ = unix.Shutdown(fd, unix.SHUT_WR)
	return errors.Is(unix.Sendto(fd, nil, unix.MSG_NOSIGNAL, socketAddress(localAddress(fd))), unix.EPIPE)
})

// isUDP reports whether a call's first argument is a UDP socket.
func (q question) isUDP() bool {
	name := make([]byte, 32)
	_, err := unix.Getxattr(q.caller.descriptor(int(int32(q.arguments[0]))), "system.sockprotoname", name)
	return err == nil && strings.HasPrefix(string(name), "UDP")
}

// answerForUDP only chooses the words. A call that slips past it, on a swapped descriptor, fails in the kernel.
func answerForUDP(q question) error {
	if q.call == unix.SYS_SETSOCKOPT { // IPV6_V6ONLY, which the kernel refuses once a socket is bound
		return nil
	}
	if q.call == unix.SYS_SENDTO {
		return unix.EPERM
	}
	address, err := readAddress(q)
	switch host := address.Addr().Unmap(); {
	case err != nil:
		return err
	case q.call == unix.SYS_BIND && address.Port() == 0:
		return nil
	case q.call == unix.SYS_CONNECT && !host.IsLoopback() && !host.IsUnspecified():
		return unix.ENETUNREACH
	}
	return unix.EPERM
}

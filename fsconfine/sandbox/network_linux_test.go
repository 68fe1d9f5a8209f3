package sandbox

import (
	"fmt"
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func (w *world) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	w.must(err)
	w.Cleanup(func() { listener.Close() })
	return fmt.Sprintf("$trick send %s %s", network, listener.Addr())
}

func TestTheHostsSocketsAreOutOfReach(t *testing.T) {
	everywhere(t, func(w *world) {
		datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
		w.must(err)
		defer datagrams.Close()
		tcp := w.listen("tcp", "127.0.0.1:0")
		for i, network := range []bool{false, true} {
			w.start(Config{Network: network})
			w.denies(w.listen("unix", w.path(fmt.Sprint("ws/socket", i))), w.listen("unix", fmt.Sprint("@", w.root, i)),
				call(unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM),
				call(unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_USERSOCK))
			w.run("$trick send udp " + datagrams.LocalAddr().String())
			patience := 50 * time.Millisecond
			if network {
				w.allows(tcp)
				patience = 20 * time.Second // a read past its deadline fails even with a datagram waiting
			} else {
				w.denies(tcp)
			}
			w.must(datagrams.SetDeadline(time.Now().Add(patience)))
			if _, _, err := datagrams.ReadFrom(make([]byte, 1)); (err == nil) != network {
				w.Errorf("with Network %v, reading a datagram gave %v", network, err)
			}
		}
	})
}

func TestCommandsReachEachOther(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		for _, server := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "socket"}, {"unix", "@name"}} {
			if server[1] == "@name" && w.tier == TierLandlock {
				continue // it has no abstract names
			}
			p := w.spawn("$trick listen "+server[0]+" "+server[1], nil)
			w.until("it listens", func() bool { _, exit := w.run("test -s address"); return exit.Code == 0 })
			w.allows("$trick send " + server[0] + " $(cat address)")
			_, err := p.Wait()
			w.must(err)
		}
	})
}

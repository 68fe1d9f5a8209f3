package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheRunsSocketFilesWork(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		w.allows(w.python(`
import threading
os.mkdir("in"); os.symlink("in", "link")
for kind in SOCK_STREAM, SOCK_SEQPACKET:
    server = socket(AF_UNIX, kind); server.bind("in/s"); server.listen(0)
    for path in "in/s", "link/s", os.path.abspath("in/s"):
        client = socket(AF_UNIX, kind); client.connect(path)
        peer, _ = server.accept()
        assert client.getpeername() == "in/s" and os.get_blocking(client.fileno()) and fails(client.connect, path)
        send_fds(client, [b"x"], [0]); client.close()
        assert recv_fds(peer, 9, 1)[1] and peer.recv(9) == b"", "a close must be heard"
    first = socket(AF_UNIX, kind); first.connect("in/s")
    hasty = socket(AF_UNIX, kind); hasty.setblocking(False)
    assert hasty.connect_ex("in/s") == errno.EAGAIN
    timer = threading.Timer(0.02, lambda: (socket(), server.accept())); timer.start()
    socket(AF_UNIX, kind).connect("in/s")
    timer.join(); server.close()
    assert socket(AF_UNIX, kind).connect_ex("in/s") == errno.ECONNREFUSED
    os.remove("in/s")
    assert socket(AF_UNIX, kind).connect_ex("in/s") == errno.ENOENT
`))
	})
}

func TestNoNameLeadsToTheHostsSocketFile(t *testing.T) {
	everywhere(t, func(w *world) {
		if w.tier != TierLandlock {
			return // the first tier's mounts and Landlock have tests of their own
		}
		w.start(Config{})
		for _, path := range w.paths("ws/hosts", "outside") {
			fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
			w.must(err)
			w.must(errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: path}), unix.Listen(fd, 9)))
			defer func() {
				if _, _, err := unix.Accept(fd); !errors.Is(err, unix.EAGAIN) {
					w.Errorf("%s was reached (%v)", path, err)
				}
				unix.Close(fd)
			}()
		}
		w.must(os.Symlink("../outside", w.path("ws/link")))
		w.allows(w.python(`
own = socket(AF_UNIX); own.bind("own"); os.rename("hosts", "own"); own.listen()
for path in "own", "link", "../outside", "/proc/self/fd/%d" % os.open("own", os.O_PATH):
    assert fails(socket(AF_UNIX).connect, path) == errno.EACCES, path
fails(socket(AF_UNIX).bind, "../new"); fails(socket(AF_UNIX).bind, "\0" + os.getcwd()); fails(socket, AF_UNIX, SOCK_DGRAM)
`))
	})
}

func TestTheSecondTiersUDPSocketsCarryNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		if w.tier != TierLandlock {
			return // the first has a loopback of its own
		}
		hosts, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		w.must(err)
		defer hosts.Close()
		w.start(Config{})
		w.allows(fmt.Sprint(w.python(`
import fcntl, struct
port = int(sys.argv[1])
for family, host in [(AF_INET, "127.0.0.1")] + [(AF_INET6, "::ffff:127.0.0.1")] * has_dualstack_ipv6():
    s = socket(family, SOCK_DGRAM); s.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
    if family == AF_INET6: s.setsockopt(IPPROTO_IPV6, IPV6_V6ONLY, 0)
    assert fails(s.bind, (host, port)) == errno.EPERM
    s.bind(("", 0)); assert s.getsockname()[1]
    SIOCGIFINDEX, SO_DETACH_FILTER = 0x8933, 27
    fcntl.ioctl(s, SIOCGIFINDEX, struct.pack("40s", b"lo"))
    assert fails(s.sendto, b"x", (host, port)) == fails(s.connect, (host, port)) == errno.EPERM
    for data in b"", b"x", b"x" * 60000:
        for flags in 0, MSG_MORE:
            assert fails(s.sendmsg, [data], [], flags, (host, port)) == errno.EPIPE
    fails(s.setsockopt, SOL_SOCKET, SO_DETACH_FILTER, 0)
    assert fails(s.setsockopt, IPPROTO_IP, IP_ADD_MEMBERSHIP, b"") == errno.EPERM
`), " ", hosts.LocalAddr().(*net.UDPAddr).Port))
		_, err = hosts.WriteTo([]byte("first"), hosts.LocalAddr())
		w.must(err)
		got := make([]byte, 9)
		if n, err := hosts.Read(got); string(got[:n]) != "first" {
			w.Errorf("the host received %q (%v)", got[:n], err)
		}
	})
}

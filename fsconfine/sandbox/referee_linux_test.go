package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// python writes a script into the workspace, and returns the command that runs it.
func (w *world) python(script string) string {
	const interpreter = "/usr/bin/python3"
	if _, err := os.Stat(interpreter); err != nil {
		need.Missing(w, "there is no", interpreter)
	}
	const prelude = `import errno, os, select, sys, time
from socket import *
def fails(action, *arguments, **named):
    try: action(*arguments, **named)
    except OSError as e: return e.errno
    raise AssertionError(f"{action} {arguments} worked")
`
	w.must(os.WriteFile(w.path("ws/script.py"), []byte(prelude+script), 0o644))
	return interpreter + " script.py"
}

func TestSocketsBehaveAsOnAnyLoopback(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		w.allows(w.python(`
def talk(server, client):
    peer, _ = server.accept()
    client.send(b"x"); client.close()
    assert peer.recv(9) == b"x" and peer.recv(9) == b"", "a close must be heard"

server = create_server(("", 0), reuse_port=True); port = server.getsockname()[1]
for host in "127.0.0.1", "127.0.0.2", "0.0.0.0":
    talk(server, create_connection((host, port)))
talk(server, create_connection(("127.0.0.1", port), source_address=("127.0.0.1", 0)))

client = socket(); client.setblocking(False); client.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
poll = select.epoll(); poll.register(client, select.EPOLLOUT)
assert client.connect_ex(("127.0.0.1", port)) in (0, errno.EINPROGRESS)
assert poll.poll(20)[0][1] == select.EPOLLOUT and client.getsockopt(IPPROTO_TCP, TCP_NODELAY)
talk(server, client)

server.close()
client = socket()
assert fails(client.connect, ("127.0.0.1", port)) == errno.ECONNREFUSED
probe = socket(); probe.bind(("", 0)); port = probe.getsockname()[1]; probe.close()
server = socket(); server.bind(("", port)); server.listen()
client.connect(("127.0.0.1", port))
assert os.get_blocking(client.fileno()) and fails(client.connect, ("127.0.0.1", port)) == errno.EISCONN
talk(server, client)

unbound = socket(); unbound.listen()
talk(unbound, create_connection(("127.0.0.1", unbound.getsockname()[1])))

if has_dualstack_ipv6() and os.path.exists("/proc/net/if_inet6") and "lo" in open("/proc/net/if_inet6").read():
    server = create_server(("::", 0), family=AF_INET6, dualstack_ipv6=True)
    for host in "::1", "::", "127.0.0.1", "::ffff:127.0.0.1":
        talk(server, create_connection((host, server.getsockname()[1])))
`))
	})
}

func TestNoOtherWayLeadsToAStrangersListener(t *testing.T) {
	everywhere(t, func(w *world) {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		w.must(err)
		defer unix.Close(fd)
		w.must(errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1),
			unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(fd, 9)))
		w.start(Config{})
		_, anotherRuns := w.serve("127.0.0.1:0")
		w.start(Config{})
		script := w.python(`
for port in map(int, sys.argv[2:]):
    for host in "127.0.0.1", "0.0.0.0", "::ffff:127.0.0.1":
        fails(create_connection, (host, port))
    fails(socket().sendto, b"x", MSG_FASTOPEN, ("127.0.0.1", port))
    fails(socket().sendmsg, [b"x"], [], MSG_FASTOPEN, ("127.0.0.1", port))
    beside = create_server(("127.0.0.2", port))
    fails(create_connection, ("127.0.0.1", port))
    if sys.argv[1] == "landlock":
        fails(create_server, ("127.0.0.1", port), reuse_port=True)
        assert beside.getsockopt(SOL_SOCKET, SO_BINDTODEVICE, 16) == b"lo\0"
        fails(beside.setsockopt, SOL_SOCKET, SO_BINDTODEVICE, b"")
`)
		w.allows(fmt.Sprint(script, " ", w.tier, " ", localAddress(fd).Port(), " ", anotherRuns))
		if _, _, err := unix.Accept(fd); !errors.Is(err, unix.EAGAIN) {
			w.Errorf("the host's listener was reached (%v)", err)
		}
	})
}

func TestAPortThatTheHostTakesOverIsTheHosts(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		// The second connection finds the queue full, so the kernel would try it again.
		output, _ := w.run(w.python(`
server = create_server(("127.0.0.1", 0), backlog=0); address = server.getsockname()
first = create_connection(address)
waiting = socket(); waiting.setblocking(False)
assert waiting.connect_ex(address) == errno.EINPROGRESS
assert waiting.connect_ex(address) == errno.EALREADY
server.close()
select.select([], [waiting], [], 20)
assert waiting.getsockopt(SOL_SOCKET, SO_ERROR) and waiting.connect_ex(address) not in (0, errno.EISCONN)
print("%s:%d" % address)
`))
		if !strings.HasPrefix(output, "127.0.0.1:") {
			w.Fatal(output)
		}
		listener, err := net.Listen("tcp", output)
		if errors.Is(err, unix.EADDRINUSE) && w.tier == TierNamespaces {
			w.Skip("the host already uses that port")
		}
		w.must(err)
		defer listener.Close()
		w.denies("$trick send tcp " + output)
	})
}

func TestAConnectWaitsForRoomInTheQueue(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		w.allows(w.python(`
import threading
server = create_server(("127.0.0.1", 0), backlog=0)
first = create_connection(server.getsockname())
threading.Timer(0.1, lambda: (socket(), server.accept())).start()
create_connection(server.getsockname()).getpeername()
`))
	})
}

func TestAbandonedSocketsDoNotPileUp(t *testing.T) {
	sockets := newMadeSockets()
	sockets.most = 3
	var peers []int
	for range 5 {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer unix.Close(pair[1])
		sockets.add(pair[0], true)
		peers = append(peers, pair[1])
	}
	for i, peer := range peers {
		if _, err := unix.Read(peer, make([]byte, 1)); (err == nil) != (i < 2) {
			t.Errorf("reading from the peer of socket %d gave %v", i, err)
		}
	}
	for _, socket := range sockets.byInode {
		socket.letGo()
	}
}

func TestBothSourcesListAListener(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue // no IPv6
		}
		defer listener.Close()
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		want := tcpListener{localAddress(int(file.Fd())), inodeOf(int(file.Fd()))}
		for name, source := range map[string]func() ([]tcpListener, error){"netlink": listenersByNetlink, "proc": listenersInProc} {
			if all, err := source(); err != nil && name == "netlink" {
				t.Log("this kernel has no sock_diag:", err)
			} else if !slices.Contains(all, want) {
				t.Errorf("%s lacks %v: %v (%v)", name, want, all, err)
			}
		}
	}
}

func FuzzParseListener(f *testing.F) {
	f.Add("0: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 4711 1")
	f.Fuzz(func(t *testing.T, line string) {
		if _, listens := parseListener(line); listens && !strings.Contains(line, "0A") {
			t.Errorf("%q is not a listener's line", line)
		}
	})
}

func TestAttributesChangeOnlyWhereFilesCan(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("docs/page", "secret", "ws/in/file")
		w.must(os.Symlink("../docs/page", w.path("ws/link")))
		w.start(Config{Read: w.paths("docs")})
		defer w.wantUntouched("docs", "docs/page", "secret")()
		w.allows(w.python(`
me = os.getuid(), os.getgid()
for target in "../docs/page", "../docs", "../secret", "link", os.open("link", os.O_RDONLY), "/proc/self/fd/%d" % os.open("link", os.O_PATH):
    fails(os.chmod, target, 0o700); fails(os.chown, target, *me); fails(os.utime, target); fails(os.utime, target, (1, 2))
    fails(os.setxattr, target, "user.a", b"1"); fails(os.removexattr, target, "user.a")
fails(os.chmod, "page", 0o700, dir_fd=os.open("../docs", os.O_RDONLY))

for n, target in enumerate(["in/file", os.path.abspath("in/file"), os.open("in/file", os.O_RDONLY), "/dev/fd/%d/file" % os.open("in", os.O_PATH)]):
    os.chmod(target, 0o700 + n); os.chown(target, *me); os.utime(target, ns=(5, 10**9 + n))
    got = os.stat("in/file")
    assert (got.st_mode & 0o777, got.st_atime_ns, got.st_mtime_ns) == (0o700 + n, 5, 10**9 + n), got
    try: os.setxattr(target, "user.a", b"1" * n)
    except OSError as e: assert e.errno == errno.ENOTSUP
    else:
        assert os.getxattr("in/file", "user.a") == b"1" * n
        os.removexattr(target, "user.a"); fails(os.getxattr, "in/file", "user.a")
os.utime("link", (1, 2), follow_symlinks=False); os.lchown("link", *me)
assert os.lstat("link").st_mtime == 2
os.utime("in/file"); assert os.stat("in/file").st_mtime > 10
os.chmod(".", 0o755); os.fchmod(os.memfd_create("m"), 0o600)
assert fails(os.chmod, "missing", 0) == fails(os.chmod, "", 0) == errno.ENOENT and fails(os.fchmod, 999, 0) == errno.EBADF
fails(os.chown, "in/file", me[0] + 1, -1)
`), "cp -a in copy && tar cf a.tar in link && mkdir out && tar xpf a.tar -C out")
	})
}

func TestASwappedLinkRedirectsNoChange(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("docs/page", "ws/file")
		w.start(Config{Read: w.paths("docs")})
		defer w.wantUntouched("docs/page")()
		w.allows(w.python(`
if not (swapper := os.fork()):
    while True:
        for target in "file", "../docs/page":
            os.symlink(target, "new"); os.rename("new", "link")
for _ in range(1000):
    try: os.chmod("link", 0o600)
    except OSError: pass
os.kill(swapper, 9)
`))
	})
}

// wantUntouched returns a check that nothing about the files has changed since.
func (w *world) wantUntouched(names ...string) func() {
	describe := func() (all string) {
		for _, path := range w.paths(names...) {
			var stat unix.Stat_t
			w.must(unix.Stat(path, &stat))
			all += fmt.Sprintln(path, stat.Mode, time.Unix(stat.Mtim.Unix()), time.Unix(stat.Ctim.Unix()))
		}
		return all
	}
	before := describe()
	return func() {
		if after := describe(); after != before {
			w.Errorf("before:\n%safter:\n%s", before, after)
		}
	}
}

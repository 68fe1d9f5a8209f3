package sandbox

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A launch is a helper that has been started, and waits for its plan.
type launch struct {
	helper *os.Process
	wire   *wire
	err    error // why there is none
}

func launchHelper(tier Tier, network bool) launch {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return launch{err: os.NewSyscallError("socketpair", err)}
	}
	w, theirs := newWire(pair[0]), os.NewFile(uintptr(pair[1]), "sandbox")
	defer theirs.Close()
	// Go opens the null device for the standard streams that are left closed.
	helper, err := os.StartProcess("/proc/self/exe", []string{helperName}, &os.ProcAttr{
		Dir: "/", Env: strings.Fields(helperSettings), Files: []*os.File{helperSocket: theirs}, Sys: helperAttributes(tier, network),
	})
	if err != nil {
		w.socket.Close()
		return launch{err: err}
	}
	return launch{helper: helper, wire: w}
}

// build gives the helper its plan, and waits until it has built the sandbox.
func (l launch) build(ctx context.Context, p plan) (err error) {
	if l.err != nil {
		return l.err
	}
	ctx, cancel := context.WithTimeout(ctx, helperPatience)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { l.wire.socket.Close() })
	var reply event
	if err = l.wire.send(p); err == nil {
		_, err = l.wire.receive(&reply)
	}
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("the helper process did not answer: %w", err)
	}
	return reply.err()
}

func (l launch) abandon() {
	if l.err == nil {
		l.wire.socket.Close()
		_ = l.helper.Kill()
		go l.helper.Wait() //nolint:errcheck // only to reap it
	}
}

func helperAttributes(tier Tier, network bool) *syscall.SysProcAttr {
	// In a session of its own, the helper outlives a signal to the host's group, and cleans up.
	attributes := &syscall.SysProcAttr{Setsid: true}
	if tier != TierNamespaces {
		return attributes
	}
	attributes.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if !network {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE}
	attributes.UidMappings = sameIDs(os.Geteuid(), "/proc/self/uid_map", unix.CAP_SETUID)
	attributes.GidMappings = sameIDs(os.Getegid(), "/proc/self/gid_map", unix.CAP_SETGID)
	return attributes
}

// sameIDs maps IDs to themselves: all that there are, given the capability,
// and otherwise the one that anybody may map.
func sameIDs(own int, mapFile string, capability uint) []syscall.SysProcIDMap {
	held, _ := capabilities()
	current, err := os.ReadFile(mapFile)
	if err != nil || held[0].Effective&(1<<capability) == 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(current)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// hostSockets returns the listening socket files that commands can see.
func hostSockets(l layout) []string {
	table, _ := os.ReadFile("/proc/net/unix")
	seen := map[string]bool{}
	var paths []string
	for line := range strings.Lines(string(table)) {
		_, name, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !found || seen[name] {
			continue
		}
		seen[name] = true
		if path := realpath.Of("/" + name); l.at(path).showsHost() {
			paths = append(paths, path)
		}
	}
	return paths
}

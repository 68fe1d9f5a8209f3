package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sandboxExec is never looked up in PATH, where a command could have put another.
const sandboxExec = "/usr/bin/sandbox-exec"

// proven says that Seatbelt has passed its probe in this process.
var proven atomic.Bool

func init() { becomeProbe() }

// A Sandbox runs the commands of one run. Its methods may be called concurrently.
type Sandbox struct{ seatbelt *seatbelt }

// A Process is a started command.
type Process struct{ process *seatbeltProcess }

// Start builds a sandbox, or fails with [ErrUnavailable] if Seatbelt does not pass a probe of
// what it allows and denies. The context bounds only the start. Network replaces the Config's.
// No limit on processes or memory applies.
func Start(ctx context.Context, network bool, configure func() (Config, error)) (*Sandbox, error) {
	if err := prove(ctx); err != nil {
		return nil, err
	}
	config, err := configure()
	if err != nil {
		return nil, err
	}
	config.Network = network
	s, err := newSeatbelt(sandboxExec, config)
	if err != nil {
		return nil, err
	}
	return &Sandbox{s}, nil
}

func prove(ctx context.Context) error {
	if proven.Load() {
		return context.Cause(ctx)
	}
	err := proveSeatbelt(ctx, sandboxExec)
	if err == nil {
		proven.Store(true)
	}
	return err
}

// readEnvironmentOf asks by number, since Seatbelt can deny a sysctl's name and still answer that.
func readEnvironmentOf(pid int) error {
	const sysSysctl, kernProcargs2 = 202, 49
	name := [...]int32{unix.CTL_KERN, kernProcargs2, int32(pid)}
	var buffer [64 << 10]byte
	size := uintptr(len(buffer))
	_, _, errno := syscall.Syscall6(sysSysctl, uintptr(unsafe.Pointer(&name)), uintptr(len(name)),
		uintptr(unsafe.Pointer(&buffer)), uintptr(unsafe.Pointer(&size)), 0, 0)
	switch errno {
	case 0:
		return nil
	case unix.EINVAL: // how this call refuses another user's process, too
		return fs.ErrPermission
	}
	return errno
}

// Probe reports whether Seatbelt confines commands here.
func Probe(ctx context.Context) Report {
	if err := prove(ctx); err != nil {
		return Report{Tier: TierNone, Reason: err.Error()}
	}
	return Report{Tier: TierSeatbelt}
}

// Tier returns [TierSeatbelt].
func (*Sandbox) Tier() Tier { return TierSeatbelt }

// Spawn starts a command, which sees its Path as its first argument. The caller keeps its files
// and may close them at once. A missing program gives an [*os.PathError] with the errno.
func (s *Sandbox) Spawn(command Command) (*Process, error) {
	p, err := s.seatbelt.spawn(command)
	if err != nil {
		return nil, err
	}
	return &Process{p}, nil
}

// Protect replaces the last Protection. A running command's profile cannot change, so
// one that could reach what is now Hidden or ReadOnly is killed.
func (s *Sandbox) Protect(more Protection) error { return s.seatbelt.protect(more) }

// Testify vouches for nothing, since a command may be older than a Guarded path.
func (*Sandbox) Testify() Testimony { return Testimony{} }

// Listen returns a listener on a free port of 127.0.0.1, to which commands that start later may connect.
// So may the host's other processes. The caller closes it. It fails if the sandbox has the host's network.
func (s *Sandbox) Listen() (net.Listener, error) { return s.seatbelt.listen() }

// Dial fails, since commands have no loopback of their own to listen on.
func (*Sandbox) Dial(context.Context, int) (net.Conn, error) {
	return nil, errors.New("on macOS, commands can listen only when they have the host's network")
}

// Busy reports whether a process is alive in the group of any command.
func (s *Sandbox) Busy() bool { return s.seatbelt.busy() }

// Close ends the process group of every command. A process that has left its
// group lives on, still confined. Close may be called more than once.
func (s *Sandbox) Close() error { return s.seatbelt.close() }

// RestoredAtClose returns nothing, since no ReadOnly path can be changed.
func (*Sandbox) RestoredAtClose() []Restoration { return nil }

// Wait waits for the command itself, not for what it left running.
func (p *Process) Wait() (Exit, error) { return p.process.wait() }

// Kill ends the command's process group: first with SIGTERM and, half a second later, SIGKILL.
func (p *Process) Kill() error { return p.process.tree.Kill() }

// RefusesMoves reports false, since only Landlock does.
func (*Sandbox) RefusesMoves() bool { return false }

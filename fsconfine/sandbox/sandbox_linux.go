package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// helperPatience is how long the helper may take over any one thing before it
// is taken for stuck and is killed.
var helperPatience = 10 * time.Second

// busyPatience is the longest pause between tries at a program that is open for writing.
const busyPatience = 250 * time.Millisecond

// A Sandbox runs the commands of one run. Its methods may be called concurrently.
type Sandbox struct {
	plan     plan
	onIdle   func()
	busy     atomic.Bool
	fallback string // why this is not the first tier
	helper   *os.Process
	wire     *wire
	usage    *usageWatcher
	cgroup   *cgroup

	spawning sync.Mutex
	lastMark uint64
	endLock  *os.File // the one that the helper has
	replies  chan event

	mu      sync.Mutex
	running map[uint64]*Process

	ended   chan struct{} // closed once the helper is gone and the fields below are set
	last    event
	failure error
}

// A Process is a started command.
type Process struct {
	sandbox *Sandbox
	mark    uint64
	done    chan struct{} // closed once ending is set
	ending  event
}

// Start builds a sandbox in the best tier that works here, or fails with
// [ErrUnavailable]. The context bounds only the start. The sandbox lasts until
// Close, or until this process dies.
//
// The helper starts while configure runs. That needs network, which replaces the Config's.
func Start(ctx context.Context, network bool, configure func() (Config, error)) (*Sandbox, error) {
	return start(ctx, network, configure, runningKernel())
}

func (c Config) itself() (Config, error) { return c, nil }

func start(ctx context.Context, network bool, configure func() (Config, error), k kernel) (*Sandbox, error) {
	cgroups := claimCgroup() // first, while this process starts no other
	configure = sync.OnceValues(configure)
	go configure() //nolint:errcheck // its result is taken below
	var reasons string
	for _, tier := range []Tier{TierNamespaces, TierLandlock} {
		l := launchHelper(tier, network)
		var p plan
		config, err := configure()
		if config.Network = network; err == nil {
			p, err = newPlan(config, tier, k)
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			l.abandon()
			return nil, err
		}
		if err = l.build(ctx, p); err == nil {
			s := &Sandbox{plan: p, onIdle: config.OnIdle, fallback: reasons, helper: l.helper, wire: l.wire, lastMark: p.Marks.Highest,
				replies: make(chan event, 1), running: map[uint64]*Process{}, ended: make(chan struct{})}
			s.cgroup = newCgroup(cgroups, config.Limits.Memory, p.MaxProcesses)
			s.usage = watchUsage(s, config.Limits)
			go s.listen()
			return s, nil
		}
		if l.abandon(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(err, context.DeadlineExceeded) { // a busy machine is no reason for a weaker tier
			return nil, err
		}
		if tier == TierNamespaces {
			reasons = fmt.Sprintf("user namespaces cannot be used (%v)", err)
		} else {
			reasons += fmt.Sprintf(", and Landlock alone will not do (%v)", err)
		}
	}
	return nil, unavailable(reasons)
}

// Probe finds the best tier by starting an empty sandbox.
func Probe(ctx context.Context) Report {
	k := runningKernel()
	s, err := start(ctx, false, Config{}.itself, k)
	if err != nil {
		return Report{Tier: TierNone, LandlockABI: k.LandlockABI, Reason: err.Error(), Shortfalls: shortfalls(os.DirFS("/"), TierNone, k.LandlockABI)}
	}
	defer s.Close()
	return Report{Tier: s.Tier(), LandlockABI: k.LandlockABI, Reason: s.fallback, Cgroup: s.cgroup != nil,
		Shortfalls: shortfalls(os.DirFS("/"), s.Tier(), k.LandlockABI)}
}

// Tier returns the tier in use.
func (s *Sandbox) Tier() Tier { return s.plan.Tier }

// Spawn starts a command. The caller keeps its files and may close them at
// once. A program that cannot start gives an [*os.PathError] with the errno.
func (s *Sandbox) Spawn(command Command) (*Process, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		// A script that was just written stays busy while another goroutine's
		// fork holds a copy of the writer's descriptor.
		p, err := s.spawn(command)
		if !errors.Is(err, unix.ETXTBSY) || pause > busyPatience {
			return p, err
		}
		time.Sleep(pause)
	}
}

func (s *Sandbox) spawn(command Command) (*Process, error) {
	r := request{Path: command.Path, Dir: command.Dir, Argv: command.Argv, Env: command.Env}
	var fds []int
	for i, file := range []*os.File{command.Stdin, command.Stdout, command.Stderr} {
		if file == nil {
			continue
		}
		fd := int(file.Fd())
		var stat unix.Stat_t
		if err := unix.Fstat(fd, &stat); err != nil {
			return nil, &os.PathError{Op: "pass", Path: file.Name(), Err: err}
		}
		// Root could chmod the host's null device through a descriptor, so the helper's serves.
		if stat.Mode&unix.S_IFMT != unix.S_IFCHR || stat.Rdev != unix.Mkdev(1, 3) {
			r.Streams[i], fds = true, append(fds, fd)
		}
	}
	defer runtime.KeepAlive(command)
	if s.plan.coversSockets() {
		r.HostSockets = hostSockets(s.plan.Layout)
	}

	s.spawning.Lock()
	defer s.spawning.Unlock()
	if r.EndLock = command.EndLock != nil && command.EndLock != s.endLock; r.EndLock {
		s.endLock, fds = command.EndLock, append(fds, int(command.EndLock.Fd()))
	}
	s.lastMark--
	r.Mark = s.lastMark
	p := &Process{sandbox: s, mark: r.Mark, done: make(chan struct{})}
	s.mu.Lock()
	s.running[p.mark] = p
	s.mu.Unlock()

	leave := s.cgroup.admit(s.helper.Pid)
	reply, err := s.ask(r, fds...)
	leave()
	if reply.Errno != 0 {
		err = &os.PathError{Op: "fork/exec", Path: command.Path, Err: reply.Errno}
	}
	if err != nil {
		s.forget(p.mark)
		return nil, err
	}
	s.usage.wake()
	return p, nil
}

// ask sends a request, and waits for the reply. Its caller holds s.spawning.
func (s *Sandbox) ask(r request, fds ...int) (event, error) {
	defer s.killHelperIfStuck().Stop()
	if s.wire.send(r, fds...) != nil {
		s.wire.closeWrite() // half a request leaves the wire useless
	}
	select {
	case <-s.ended:
		if s.last.Kind != finished {
			return event{}, s.whyEnded()
		}
		return event{Testimony: s.last.Testimony}, s.whyEnded()
	case reply := <-s.replies:
		if reply.Unprotected {
			return reply, unavailable(reply.Failure)
		}
		return reply, reply.err()
	}
}

// Protect replaces the last Protection, for commands that are running too. A mount that has been
// made stays. If a path cannot be protected, as a hidden one cannot in the second tier, those commands
// are killed, and this and Spawn fail with [ErrUnavailable] for as long as the path exists.
func (s *Sandbox) Protect(more Protection) error {
	l := s.plan.Layout.with(more)
	s.spawning.Lock()
	defer s.spawning.Unlock()
	_, err := s.ask(request{Layout: &l})
	return err
}

// Testify says what commands could have done to the Guarded paths. It also works after Close.
func (s *Sandbox) Testify() Testimony {
	s.spawning.Lock()
	defer s.spawning.Unlock()
	reply, _ := s.ask(request{}) // a helper that has died vouches for nothing
	return reply.Testimony
}

// Busy reports whether a command, or anything that one started, may be alive.
func (s *Sandbox) Busy() bool { return s.busy.Load() }

// Close ends every process and puts back what was changed of the ReadOnly
// paths. It may be called more than once.
func (s *Sandbox) Close() error {
	defer s.killHelperIfStuck().Stop()
	s.wire.closeWrite()
	<-s.ended
	return s.failure
}

// RestoredAtClose lists, after Close, what was put back that no [Exit] reported.
func (s *Sandbox) RestoredAtClose() []Restoration {
	select {
	case <-s.ended:
		return s.last.Exit.Restored
	default:
		return nil
	}
}

func (s *Sandbox) killHelperIfStuck() *time.Timer {
	return time.AfterFunc(helperPatience, func() {
		_ = s.helper.Kill()
		s.wire.socket.Close()
	})
}

func (s *Sandbox) listen() {
	defer close(s.ended)
	defer s.cgroup.remove()
	defer s.wire.socket.Close()
	var arrived []int // a reply's descriptors may be read along with an earlier event
	for s.last.Kind != finished {
		var e event
		fds, err := s.wire.receive(&e)
		if arrived = append(arrived, fds...); err != nil {
			_ = s.helper.Kill()
			// No namespace takes the second tier's commands down with their helper.
			s.failure = errors.Join(errors.New("its helper process died"), s.plan.Marks.end(s.helper.Pid))
			s.plan.sharedMemory().remove()
			go s.helper.Wait() //nolint:errcheck // only to reap it, which may take for ever
			return
		}
		s.busy.Store(e.Busy)
		switch s.last = e; e.Kind {
		case started, answered:
			e.fds, arrived = arrived, nil
			s.replies <- e
		case idle:
			if s.onIdle != nil {
				go s.onIdle()
			}
		case exited:
			if p := s.forget(e.Mark); p != nil {
				p.ending = e
				close(p.done)
			}
		}
	}
	s.failure = s.last.err()
	if s.failure != nil {
		go s.helper.Wait() //nolint:errcheck // it may still be killing
		return
	}
	_, _ = s.helper.Wait() // an embedder's own reaper may have got there first
}

func (s *Sandbox) forget(mark uint64) *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.running[mark]
	delete(s.running, mark)
	return p
}

func (s *Sandbox) whyEnded() error {
	if s.failure != nil {
		return fmt.Errorf("%w: %w", ErrClosed, s.failure)
	}
	return ErrClosed
}

// Wait waits for the command itself, not for what it left running. With an
// error, the Exit holds whatever is known.
func (p *Process) Wait() (Exit, error) {
	select {
	case <-p.done:
	case <-p.sandbox.ended:
	}
	select {
	case <-p.done:
		p.sandbox.usage.afterCommand()
		return p.ending.Exit, p.ending.err()
	default:
		return Exit{}, p.sandbox.whyEnded()
	}
}

// Kill ends the command and all that it started, even after the command
// itself has exited: first with SIGTERM and, half a second later, SIGKILL.
func (p *Process) Kill() error { return only(p.mark).end(p.sandbox.helper.Pid) }

func (e event) err() error {
	if e.Failure == "" {
		return nil
	}
	return errors.New(e.Failure)
}

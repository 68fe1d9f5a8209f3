//go:build linux || darwin

package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/internal/proctree"
	"github.com/rssrun/rssrun/internal/realpath"
)

// strayInterval is how often what a command left running is looked for.
const strayInterval = 100 * time.Millisecond

// A seatbelt is the sandbox of macOS. It has no helper: each command starts through sandbox-exec,
// with a profile of its own that never changes. It also builds on Linux, to be tested there.
type seatbelt struct {
	sandboxExec string
	granted     layout
	onIdle      func()

	mu       sync.Mutex
	plan     seatbeltPlan // for the next command
	launcher proctree.Launcher
	started  []*seatbeltProcess // since the sandbox was last idle
	watching bool               // for the last stray to end
	closed   bool
}

type seatbeltProcess struct {
	tree   *proctree.Process
	layout layout
	done   chan struct{} // closed once exit and err are set
	exit   Exit
	err    error
}

func newSeatbelt(sandboxExec string, config Config) (*seatbelt, error) {
	l, err := newLayout(config, TierSeatbelt)
	if err != nil {
		return nil, err
	}
	s := &seatbelt{sandboxExec: sandboxExec, granted: l, onIdle: config.OnIdle, plan: seatbeltPlan{layout: l, network: config.Network}}
	for _, dir := range realpath.OfAll(slices.Sorted(maps.Values(config.Backing))) {
		if l.at(dir) == writable {
			s.plan.sockets = append(s.plan.sockets, dir)
		}
	}
	return s, nil
}

func (s *seatbelt) spawn(command Command) (*seatbeltProcess, error) {
	// Left to sandbox-exec, this failure would pass for the command's own.
	program := realpath.From(cmp.Or(command.Dir, "."), command.Path)
	if err := unix.Access(program, unix.X_OK); err != nil {
		return nil, &os.PathError{Op: "fork/exec", Path: command.Path, Err: err}
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	argv := slices.Concat([]string{s.sandboxExec}, s.plan.arguments(), []string{program}, command.Argv[min(1, len(command.Argv)):])
	tree, err := s.launcher.Start(proctree.Command{Path: s.sandboxExec, Argv: argv, Env: command.Env, Dir: command.Dir,
		Stdin: cmp.Or(command.Stdin, null), Stdout: cmp.Or(command.Stdout, null), Stderr: cmp.Or(command.Stderr, null), EndLock: command.EndLock})
	if err != nil {
		return nil, err
	}
	p := &seatbeltProcess{tree: tree, layout: s.plan.layout, done: make(chan struct{})}
	s.started = append(s.started, p)
	go s.reap(p)
	return p, nil
}

func (s *seatbelt) reap(p *seatbeltProcess) {
	state, err := p.tree.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(p.done)
	if p.err = cmp.Or(p.err, err); err == nil {
		p.exit = Exit{Code: state.ExitCode()}
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			p.exit = Exit{Signal: status.Signal()}
		}
	}
	if !s.launcher.Busy() {
		s.started = nil
	} else if !s.watching {
		s.watching = true
		go s.awaitIdle()
	}
}

func (s *seatbelt) awaitIdle() {
	for idle := false; !idle; {
		time.Sleep(strayInterval)
		s.mu.Lock()
		if idle = !s.launcher.Busy(); idle {
			s.watching = false
			if s.onIdle != nil && !s.closed {
				go s.onIdle()
			}
		}
		s.mu.Unlock()
	}
}

func (p *seatbeltProcess) wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

func (s *seatbelt) protect(more Protection) error {
	// A missing one is left to the caller's judgement, or no repository could be made.
	more.Guarded = slices.DeleteFunc(slices.Clone(more.Guarded), func(path string) bool { return !realpath.Exists(path) })
	more.Hidden = slices.AppendSeq(slices.Clone(more.Hidden), maps.Keys(more.Copies))
	now := s.granted.with(more)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	s.plan.layout = now
	var failures error
	for _, p := range s.started {
		path := p.layout.exposed(now)
		if path == "" {
			continue
		}
		select {
		case <-p.done:
		default:
			p.err = errors.New("the command was killed, because " + path + " became protected and Seatbelt cannot tighten a running command")
		}
		failures = errors.Join(failures, p.tree.Kill())
	}
	return failures
}

// exposed returns a path that a rule protects in the newer layout and that l leaves open, or "".
func (l layout) exposed(newer layout) string {
	for path, kind := range newer.all() {
		if before := l.at(path); kind.isProtected() && !newer.Guarded[path] && kind.after(before) != before {
			return path
		}
	}
	return ""
}

func (s *seatbelt) listen() (net.Listener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plan.network {
		return nil, errors.New("listening in the sandbox: it has the host's network")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	s.plan.ports = append(s.plan.ports, port)
	return grantedListener{listener, sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.plan.ports = slices.DeleteFunc(s.plan.ports, func(open int) bool { return open == port })
	})}, nil
}

// A grantedListener keeps later commands from its port once it closes, as the host may then reuse that.
type grantedListener struct {
	net.Listener
	revoke func()
}

func (l grantedListener) Close() error {
	l.revoke()
	return l.Listener.Close()
}

func (s *seatbelt) busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.launcher.Busy()
}

func (s *seatbelt) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return s.launcher.Close()
}

package command

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A launch is a command with its streams, before its program and environment are chosen.
type launch struct {
	argv                  []string
	dir                   string
	stdin, stdout, stderr *os.File
	endLock               *os.File
}

// An ending is how a process ended: by a signal, or else with a code.
type ending struct {
	code            int
	signal, meaning string   // such as SIGSEGV, segmentation fault
	err             error    // why neither is known
	undone          []string // what the sandbox put back afterwards
}

func endingOf(state *os.ProcessState, err error) ending {
	if err != nil {
		return ending{err: err}
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return signalled(status.Signal())
	}
	return ending{code: state.ExitCode()}
}

// A job is a started command, confined or not.
type job struct {
	wait func() ending
	kill func() error
}

// A process is a started command, with its input and output.
type process struct {
	id, summary string
	argv        []string
	dir         string
	confined    *confined // nil without a sandbox
	endLock     *os.File  // see Options.EndLock
	job         job
	input       *input // nil if it reads the null device
	output      *output

	exited, killed, expired atomic.Bool
	endedFor                atomic.Pointer[string] // why all processes were ended, if this one was alive then

	done       chan struct{} // closed once its output is complete and the fields below are set
	ending     ending
	leftStrays bool
}

func newProcess(summary string, argv []string, dir string, output *output) *process {
	return &process{
		// Random, so that an ID from before a resume never names a new process.
		id:      "p-" + strings.ToLower(rand.Text()[:8]),
		summary: summary,
		argv:    argv,
		dir:     dir,
		output:  output,
		done:    make(chan struct{}),
	}
}

// start feeds the command stdin. With keepInput, more may be sent later.
func (p *process) start(start func(launch) (job, error), stdin string, keepInput bool) error {
	// One pipe for both streams keeps them in the order they were written.
	outputPipe, childOutput, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childOutput.Close()
	plan := launch{argv: p.argv, dir: p.dir, stdout: childOutput, stderr: childOutput, endLock: p.endLock}

	var inputPipe *os.File
	if stdin != "" || keepInput {
		plan.stdin, inputPipe, err = os.Pipe()
	} else if p.confined == nil { // a sandbox has a null device of its own
		plan.stdin, err = os.Open(os.DevNull)
	}
	if err == nil {
		defer plan.stdin.Close()
		p.job, err = start(plan)
	}
	if err != nil {
		outputPipe.Close()
		inputPipe.Close()
		return err
	}

	if inputPipe != nil {
		p.input = newInput(inputPipe, stdin)
		if !keepInput {
			p.input.finish()
		}
	}
	go p.follow(outputPipe)
	return nil
}

// strayGrace is how long output is still taken, after a command has exited,
// from others that hold its pipe: a tee, say, that is about to finish.
const strayGrace = 100 * time.Millisecond

func (p *process) follow(pipe *os.File) {
	held := make(chan bool)
	go func() { held <- p.output.readFrom(pipe) }()

	p.ending = p.job.wait()
	p.exited.Store(true)
	// This fails if the pipe has already ended, and on Windows, where it is about to.
	_ = pipe.SetReadDeadline(time.Now().Add(strayGrace))
	if p.input != nil {
		p.input.abandon()
	}
	p.leftStrays = <-held
	p.output.close()
	close(p.done)
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// await reports whether the process ended before the timeout and before ctx.
func (p *process) await(ctx context.Context, timeout time.Duration) bool {
	select {
	case <-p.done:
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	return p.ended()
}

// kill ends the process and all that it started, and waits for the last output.
func (p *process) kill() error {
	p.killed.Store(true)
	if err := p.job.kill(); err != nil {
		return err
	}
	if !p.await(context.Background(), endPatience) {
		return errors.New("it has not finished yet")
	}
	return nil
}

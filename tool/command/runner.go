// Package command provides the terminal and process tools, which run programs
// for one run and end them with it, unless its caller keeps them for the next.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/proctree"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/tool"
)

const (
	maxRunning = 64  // processes at once
	maxKept    = 256 // background processes whose ending and output can be asked for
	// endPatience bounds the wait for a process that was killed.
	endPatience = time.Second
)

// Options configure a [Runner].
type Options struct {
	// Root is the workspace, in which every command starts.
	Root *fsconfine.Root
	// Artifacts takes the output that does not fit in a result.
	Artifacts *artifacts.Scope
	// MaxOutputBytes bounds a result's content. Zero means 32 KiB.
	MaxOutputBytes int
	// Env holds NAME=value settings, which add to and override the allow-list.
	Env []string
	// Rewrite, if set, changes each NAME=value that is inherited from the host.
	Rewrite func(setting string) string
	// Sandbox says what commands may reach. If nil, they are not confined.
	Sandbox *grants.Options
	// Redactor takes secrets out of output. It may be nil.
	Redactor *redact.Redactor
	// Processes, if set, are shared with the runs before and after this one, and are the caller's to end.
	Processes *Processes
	// EndLock, if set, gives each command its [sandbox.Command.EndLock], whether or not it is confined.
	EndLock func() *os.File
	// MayStart, if set, is asked just before each command starts, once its sandbox is ready. An error keeps it from starting.
	MayStart func() error
	// Names says what hints call a setting. If nil, they name Go fields.
	// Sandbox has Names of its own.
	Names setting.Names
}

// A Runner owns the processes of one run. It is safe for concurrent use.
type Runner struct {
	options Options
	env     func() environment

	*Processes          // whose lock guards the rest
	closed              bool
	inherited           bool       // an earlier run's were alive at the start
	own                 []*process // if so, those that this run started or wrote to
	startedInBackground bool
}

// New returns a Runner, which starts nothing until a tool is called.
func New(options Options) *Runner {
	options.MaxOutputBytes = cmp.Or(options.MaxOutputBytes, 32<<10)
	if options.MayStart == nil {
		options.MayStart = func() error { return nil }
	}
	r := &Runner{
		options:   options,
		Processes: cmp.Or(options.Processes, &Processes{}),
		env:       sync.OnceValue(func() environment { return newEnvironment(options.Env, options.Rewrite) }),
	}
	r.takeOver()
	return r
}

// Tools returns terminal and process.
func (r *Runner) Tools() []tool.Tool {
	return []tool.Tool{
		{Spec: terminalSpec(), Prepare: r.prepareTerminal, Repair: repairTerminal},
		{Spec: processSpec(r.endOfProcesses()), Prepare: r.prepareProcess},
	}
}

// Env returns the NAME=value settings that commands start from, before a sandbox changes them.
func (r *Runner) Env() []string { return slices.Clone(r.env()) }

// Working reports whether a command of the run, or a process that one left behind, is still running.
// An earlier run's process counts only once this run has written to it.
func (r *Runner) Working() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return false
	}
	return r.alive() && (!r.inherited || slices.ContainsFunc(r.own, (*process).mayBeAtWork))
}

// Close refuses later commands, and ends the run's processes unless they are [Options.Processes].
func (r *Runner) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	if r.options.Processes != nil {
		return nil
	}
	_, err := r.End("")
	return err
}

// start runs a command as a process of this run.
func (r *Runner) start(ctx context.Context, args terminalArguments) (*process, error) {
	dir, err := r.workingDir(args.Cwd)
	if err != nil {
		return nil, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, tool.Errorf(tool.NotExecuted, "the run is over, so the command was not started")
	}
	r.running = slices.DeleteFunc(r.running, (*process).ended)
	if args.Background && len(r.running) >= maxRunning {
		return nil, fmt.Errorf("%d processes are already running; kill one first, such as %s",
			len(r.running), r.oldestRunning())
	}
	start := r.startUnconfined
	if r.options.Sandbox != nil {
		if r.confined != nil && !r.alive() && r.confined.Outdated() {
			if err, r.confined = r.confined.Close(), nil; err != nil {
				return nil, err
			}
		}
		if r.confined == nil {
			if r.confined, err = confine(ctx, r.options, r.env()); err != nil {
				return nil, err
			}
		}
		start = func(plan launch) (job, error) { return r.confined.start(plan, r.options.MayStart) }
	}
	p := newProcess(args.summary(), args.Argv, dir, newOutput(r.options.Artifacts.Capture(r.outputLimit()), r.options.Redactor.InCommands()))
	if p.confined = r.confined; !args.Background {
		p.output.watch(ctx)
	}
	if r.options.EndLock != nil {
		p.endLock = r.options.EndLock()
	}
	if err := p.start(start, args.Stdin, args.Background); err != nil {
		return nil, r.dropUnfitSandbox(err)
	}
	r.running = append(r.running, p)
	if r.adopt(p); args.Background {
		r.startedInBackground = true
		r.keep(p)
	}
	return p, nil
}

// dropUnfitSandbox has the next command start a new sandbox, if the old one is why a command did not start.
func (r *Runner) dropUnfitSandbox(err error) error {
	const ended = "the sandbox ended, and every process with it; the command did not start, so try it again"
	switch {
	case errors.Is(err, sandbox.ErrClosed):
		_ = r.confined.Close() // its helper is already dead
		err = errors.New(ended)
	case errors.Is(err, grants.ErrOutdated):
		err = errors.Join(fmt.Errorf("%w, so %s", err, ended), r.confined.Close())
	default:
		return err
	}
	r.confined = nil
	return err
}

func (r *Runner) startUnconfined(plan launch) (job, error) {
	env := r.env()
	path, err := findProgram(plan.argv[0], plan.dir, filepath.SplitList(env.get("PATH")))
	if err == nil {
		err = r.options.MayStart()
	}
	if err != nil {
		return job{}, err
	}
	child, err := r.launcher.Start(proctree.Command{
		Path: path, Argv: plan.argv, Env: env.with("PWD=" + plan.dir), Dir: plan.dir,
		Stdin: plan.stdin, Stdout: plan.stdout, Stderr: plan.stderr, EndLock: plan.endLock,
	})
	if err != nil {
		return job{}, explainStartFailure(plan.argv[0], err)
	}
	return job{wait: func() ending { return endingOf(child.Wait()) }, kill: child.Kill}, nil
}

func (r *Runner) oldestRunning() string {
	if i := slices.IndexFunc(r.background, func(p *process) bool { return !p.ended() }); i >= 0 {
		return r.background[i].id
	}
	return "a command that is being waited for"
}

func (r *Runner) keep(p *process) {
	r.background = append(r.background, p)
	if len(r.background) > maxKept {
		oldest := slices.IndexFunc(r.background, (*process).ended)
		r.background = slices.Delete(r.background, oldest, oldest+1)
	}
}

// memoryKey is where the journal remembers the command of a background process.
func memoryKey(id string) string { return "process:" + id }

// find returns a background process of this run.
func (r *Runner) find(id string, recall func(string) string) (*process, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var known []string
	for _, p := range r.background {
		if p.id == id {
			return p, nil
		}
		if !p.ended() {
			known = append(known, p.id)
		}
	}
	if recall != nil {
		if summary := recall(memoryKey(id)); summary != "" {
			return nil, tool.Errorf(tool.NotFound, "process %s (%s) is gone: it ended long ago, with an earlier run or when this run "+
				"was interrupted, and its exit status is unknown. Start it again if you still need it", id, summary)
		}
	}
	return nil, tool.Errorf(tool.NotFound, "this run has no process %.40q; those running are %v", id, known)
}

package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
)

// confined starts commands in a run's sandbox.
type confined struct {
	*grants.Confinement
	env      environment
	redactor *redact.Redactor
	names    setting.Names
}

// A denial is a command that the sandbox kept from starting, with what would let it.
type denial struct{ message, hint string }

func (d *denial) Error() string { return d.message }

func confine(ctx context.Context, options Options, env environment) (*confined, error) {
	// The sandbox serves the whole run, not only the call that started it.
	box, err := grants.Start(context.WithoutCancel(ctx), *options.Sandbox, env)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return nil, refusal(err, options.Names)
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox did not start, so the command did not: %w", err)
	}
	c := &confined{Confinement: box, redactor: options.Redactor, names: options.Names}
	c.setEnv(options.Env)
	return c, nil
}

func (c *confined) setEnv(given []string) {
	c.env = c.WithProxy(environment(c.Env()).with(given...))
}

func refusal(err error, names setting.Names) *denial {
	return &denial{message: err.Error(), hint: "commands cannot be sandboxed here; the user can run them unconfined with " + names.Of("Sandbox.Off")}
}

func (c *confined) start(plan launch, mayStart func() error) (job, error) {
	name := plan.argv[0]
	// Only the sandbox can say what a path leads to: it has a /tmp of its own.
	path := realpath.From(plan.dir, name)
	if filepath.Base(name) == name {
		var err error
		if path, err = c.findProgram(name, plan.dir); err != nil {
			return job{}, err
		}
	}
	env, end := c.BeginCommand(strings.Join(plan.argv, " "))
	if err := mayStart(); err != nil {
		end()
		return job{}, err
	}
	process, err := c.Spawn(sandbox.Command{
		Path: path, Argv: plan.argv, Env: c.env.with(append(env, "PWD="+plan.dir)...), Dir: plan.dir,
		Stdin: plan.stdin, Stdout: plan.stdout, Stderr: plan.stderr, EndLock: plan.endLock,
	})
	if err != nil {
		end()
	}
	if errors.Is(err, sandbox.ErrUnavailable) {
		return job{}, refusal(err, c.names)
	}
	if errors.Is(err, sandbox.ErrClosed) || errors.Is(err, grants.ErrOutdated) {
		return job{}, err
	}
	if err != nil {
		if _, lookupErr := c.findProgram(name, plan.dir); lookupErr != nil {
			return job{}, lookupErr
		}
		return job{}, explainStartFailure(name, err)
	}
	return job{wait: func() ending {
		defer end()
		return c.wait(process)
	}, kill: process.Kill}, nil
}

// findProgram passes over programs that are out of the sandbox's reach, as a shell in it would.
func (c *confined) findProgram(name, dir string) (string, error) {
	folders := filepath.SplitList(c.env.get("PATH"))
	path, err := findProgram(name, dir, folders)
	if err != nil || c.Reaches(path) {
		return path, err
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !c.Reaches(realpath.From(realpath.From(dir, folder), name)) })
	if other, err := findProgram(name, dir, folders); err == nil && c.Reaches(other) {
		return other, nil
	}
	if hint := c.ReadHint(path); hint != "" {
		return "", &denial{fmt.Sprintf("cannot start %.200q: %s", name, hint), hint}
	}
	return path, nil
}

func (c *confined) wait(process *sandbox.Process) ending {
	exit, err := process.Wait()
	end := ending{code: exit.Code, err: err}
	if exit.Signal != 0 {
		end = signalled(exit.Signal)
	}
	end.undone = c.Sweep(exit)
	if exit.Signal != 0 && err != nil { // why the sandbox killed it
		end.undone = append([]string{err.Error()}, end.undone...)
	}
	return end
}

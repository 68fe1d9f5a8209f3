package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

const defaultTimeout = 2 * time.Minute

func terminalSpec() tool.Spec {
	return tool.Spec{
		Name: "terminal",
		Description: `Run a command and get its output (stdout and stderr together) and exit code. ` +
			`Give either command or argv. ` +
			`Nothing can prompt for input, and cd or export does not carry over to the next call. ` +
			`Long output is cut to its head and tail, with the rest in an artifact. ` +
			`Start servers and watchers with background, not with &.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"command":{"type":"string","description":"A line for bash (sh if there is none), with pipes, globs and so on"},` +
			`"argv":{"type":"array","items":{"type":"string"},"minItems":1,"description":"The program, then one item per argument; no shell reads it"},` +
			`"cwd":{"type":"string","description":"A folder in the workspace; default its root"},` +
			`"timeout_ms":{"type":"integer","minimum":0,"description":"Kill it after this long; default 120000, or never in the background"},` +
			`"stdin":{"type":"string","description":"Text for its standard input"},` +
			`"background":{"type":"boolean","description":"Return at once, with a process_id for the process tool"}` +
			`},"additionalProperties":false}`),
	}
}

type terminalArguments struct {
	Command    string       `json:"command"`
	Argv       []string     `json:"argv"`
	Cwd        string       `json:"cwd"`
	Timeout    milliseconds `json:"timeout_ms"`
	Stdin      string       `json:"stdin"`
	Background bool         `json:"background"`
}

func (r *Runner) prepareTerminal(_ context.Context, call tool.Call) (*tool.Action, error) {
	var args terminalArguments
	if err := decode(call, &args); err != nil {
		return nil, err
	}
	if schema.IsPlaceholder(args.Cwd) && !realpath.Exists(realpath.From(r.options.Root.Dir(), args.Cwd)) {
		args.Cwd = ""
	}
	// Whether the folder and the program exist is left until the command
	// starts, as an earlier call may yet make them.
	cwd, err := r.resolve(args.Cwd)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(r.options.Root.Dir(), cwd)
	if err := r.chooseForm(&args, dir); err != nil {
		return nil, err
	}
	if err := r.checkTerminal(args, dir); err != nil {
		return nil, err
	}
	action := &tool.Action{Argv: args.Argv, Command: args.Command, Input: args.Stdin}
	if args.Command != "" {
		args.Argv = []string{r.Shell(), "-c", args.Command}
	}
	if action.Summary = args.summary(); cwd != "." {
		action.Summary = quote([]string{"cd", cwd}) + " && " + action.Summary
	}
	action.Run = func(ctx context.Context) tool.Result {
		result := r.runTerminal(ctx, args)
		result.Content += operatorNote(args.Argv)
		r.noteScratch(&result, call.Recall)
		return r.bounded(result)
	}
	return action, nil
}

func (r *Runner) checkTerminal(args terminalArguments, dir string) error {
	switch nul := slices.IndexFunc(args.Argv, hasNUL); {
	case hasNUL(args.Command):
		return tool.Errorf(tool.InvalidArguments, "command holds a NUL byte, which no line can; pass such data as stdin")
	case args.Command != "":
		return nil
	case args.Argv[0] == "":
		return tool.Errorf(tool.InvalidArguments, `argv must start with a program, as in ["ls", "-l"]`)
	case nul >= 0:
		return tool.Errorf(tool.InvalidArguments, "argv[%d] holds a NUL byte, which no argument can; pass such data as stdin", nul)
	}
	return r.refuseOperators(args.Argv, dir)
}

func hasNUL(s string) bool { return strings.Contains(s, "\x00") }

func (r *Runner) runTerminal(ctx context.Context, args terminalArguments) tool.Result {
	if ctx.Err() != nil {
		return tool.Failure(tool.Errorf(tool.Interrupted, "interrupted before the command started"))
	}
	p, err := r.start(ctx, args)
	if refusal, ok := errors.AsType[*denial](err); ok {
		result := tool.Failure(tool.Errorf(tool.PermissionDenied, "%v", refusal))
		result.Data = map[string]any{"hint": refusal.hint}
		return result
	}
	if err != nil {
		return tool.Failure(err)
	}
	if args.Background {
		return runInBackground(p, args.Timeout.duration())
	}
	defer p.output.unwatch()
	timeout := cmp.Or(args.Timeout.duration(), defaultTimeout)
	if p.await(ctx, timeout) || p.exited.Load() {
		<-p.done
		return r.report(p, nil)
	}
	failure := &tool.Error{Code: tool.Timeout,
		Message: fmt.Sprintf("timed out after %v and was killed; raise timeout_ms or use background", timeout)}
	if ctx.Err() != nil {
		failure = &tool.Error{Code: tool.Interrupted, Message: "the command was interrupted, and may have done part of its work"}
	}
	if err := p.kill(); err != nil {
		failure.Message += "; " + err.Error()
	}
	return r.report(p, failure)
}

func runInBackground(p *process, lifetime time.Duration) tool.Result {
	if lifetime > 0 {
		go func() {
			if !p.await(context.Background(), lifetime) {
				p.expired.Store(true)
				_ = p.kill() // a process that survives is reported as running
			}
		}()
	}
	result := tool.Success("process_id: " + p.id + "\nStarted in the background. Use the process tool to follow it.")
	result.Data = map[string]any{"process_id": p.id}
	result.Remember = map[string]string{memoryKey(p.id): clip(p.summary, 100)}
	return result
}

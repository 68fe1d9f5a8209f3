package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/rssrun/rssrun/tool"
)

const (
	defaultWait      = 30 * time.Second
	defaultWriteWait = time.Second
)

func processSpec(endWith string) tool.Spec {
	return tool.Spec{
		Name: "process",
		Description: `Follow a command that terminal started in the background. ` +
			`poll: its state, and its output since you last looked. wait: the same, once it exits or timeout_ms passes. ` +
			`log: any lines of its output. write: send data to its stdin. close: end its stdin. ` +
			`kill: end it and its children. All processes end with ` + endWith + `.`,
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"action":{"type":"string","enum":["poll","wait","log","write","close","kill"]},` +
			`"process_id":{"type":"string"},` +
			`"data":{"type":"string","description":"For write; no newline is added"},` +
			`"timeout_ms":{"type":"integer","minimum":0,"description":"For wait; default 30000. The process is left running"},` +
			`"offset":{"type":"integer","minimum":0,"description":"For log: the first line, from 1"},` +
			`"limit":{"type":"integer","minimum":0,"description":"For log: how many lines"}` +
			`},"required":["action","process_id"],"additionalProperties":false}`),
	}
}

type processArguments struct {
	Action  string        `json:"action"`
	ID      string        `json:"process_id"`
	Data    *string       `json:"data"`
	Timeout *milliseconds `json:"timeout_ms"`
	Offset  float64       `json:"offset"`
	Limit   float64       `json:"limit"`
}

func (a processArguments) timeoutOr(fallback time.Duration) time.Duration {
	if a.Timeout == nil {
		return fallback
	}
	return a.Timeout.duration()
}

func (r *Runner) prepareProcess(_ context.Context, call tool.Call) (*tool.Action, error) {
	var args processArguments
	if err := decode(call, &args); err != nil {
		return nil, err
	}
	act, known := map[string]func(context.Context, *process, processArguments) tool.Result{
		"poll": r.poll, "wait": r.wait, "log": r.log, "write": r.write, "close": r.closeInput, "kill": r.kill,
	}[args.Action]
	if !known {
		return nil, tool.Errorf(tool.InvalidArguments, "action must be poll, wait, log, write, close or kill")
	}
	p, err := r.find(args.ID, call.Recall)
	if err != nil {
		return nil, err
	}
	summary := fmt.Sprintf("%s %s (%s)", args.Action, p.id, p.summary)
	var input string
	if args.Action == "write" {
		if args.Data == nil {
			return nil, tool.Errorf(tool.InvalidArguments, "write needs data")
		}
		input = *args.Data
		summary += " " + quote([]string{input}) // input to a shell is a command too
	}
	return &tool.Action{Summary: summary, Input: input, Harmless: args.Action != "write", Run: func(ctx context.Context) tool.Result {
		result := r.bounded(act(ctx, p, args))
		if result.Data == nil {
			result.Data = map[string]any{}
		}
		result.Data["process_id"] = p.id
		return result
	}}, nil
}

func (r *Runner) poll(_ context.Context, p *process, _ processArguments) tool.Result {
	return r.report(p, nil)
}

func (r *Runner) wait(ctx context.Context, p *process, args processArguments) tool.Result {
	p.output.watch(ctx)
	defer p.output.unwatch()
	if !p.await(ctx, args.timeoutOr(defaultWait)) && ctx.Err() != nil {
		return r.report(p, &tool.Error{Code: tool.Interrupted, Message: "the wait was interrupted"})
	}
	return r.report(p, nil)
}

func (r *Runner) kill(_ context.Context, p *process, _ processArguments) tool.Result {
	if err := p.kill(); err != nil {
		return r.report(p, &tool.Error{Code: tool.Failed, Message: err.Error()})
	}
	return r.report(p, nil)
}

func (r *Runner) write(ctx context.Context, p *process, args processArguments) tool.Result {
	if p.ended() {
		return r.report(p, &tool.Error{Code: tool.Failed, Message: "the process has ended, so nothing was written"})
	}
	r.mu.Lock()
	r.adopt(p)
	r.mu.Unlock()
	sent, err := p.input.send(*args.Data)
	if err != nil {
		return tool.Failure(err)
	}
	select {
	case err := <-sent:
		if err != nil {
			return r.report(p, &tool.Error{Code: tool.Failed, Message: "the process stopped reading its stdin before it took all the data"})
		}
		return tool.Success(fmt.Sprintf("Wrote %d bytes.", len(*args.Data)))
	case <-time.After(cmp.Or(args.timeoutOr(0), defaultWriteWait)):
		return tool.Success(fmt.Sprintf("Queued %d bytes: the process has not read them all yet. Do not send them again.", len(*args.Data)))
	case <-ctx.Done():
		return tool.Failure(tool.Errorf(tool.Interrupted, "interrupted; the data stays queued for the process"))
	}
}

func (r *Runner) closeInput(_ context.Context, p *process, _ processArguments) tool.Result {
	p.input.finish()
	return tool.Success("Closed its stdin. Use wait for its output and exit code.")
}

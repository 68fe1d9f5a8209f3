package host

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rssrun/rssrun/tool"
)

const maxParallelCalls = 8

// runCalls takes calls to their results, in order. Neighbours that only read run side by side.
func (r *Run) runCalls(ctx context.Context, calls []*call) error {
	for len(calls) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := r.spendCall(0); err != nil {
			return err
		}
		count := 1
		for count < min(len(calls), maxParallelCalls) && r.onlyReads(calls[0]) && r.onlyReads(calls[count]) && r.spendCall(count) == nil {
			count++
		}
		if err := r.runTogether(ctx, calls[:count]); err != nil {
			return err
		}
		calls = calls[count:]
	}
	return nil
}

// spendCall checks that the budget has room for a call, besides some that are under way.
func (r *Run) spendCall(underWay int) error {
	if most := r.state.settings.Limits.MaxToolCalls; most != Unlimited && r.state.committed().ToolCalls+underWay >= most {
		return fail(errorf(CodeMaxToolCalls, "the run used all %d of its tool calls", most))
	}
	return nil
}

func (r *Run) onlyReads(c *call) bool {
	spec, _ := r.tools.registry.Spec(c.name)
	return spec.ReadOnly
}

func (r *Run) runTogether(ctx context.Context, calls []*call) error {
	actions, results := make([]*tool.Action, len(calls)), make([]tool.Result, len(calls))
	for i, c := range calls {
		r.announce(c)
		if result, cutOff := r.afterCrash(ctx, c); cutOff {
			if ctx.Err() != nil {
				return context.Cause(ctx) // the tool had no time to look
			}
			results[i] = result
			continue
		}
		action, err := r.prepare(ctx, c)
		if err == nil {
			err = r.authorize(ctx, c, action)
			if _, refused := errors.AsType[*tool.Error](err); err != nil && !refused {
				return err
			}
		}
		if err != nil {
			results[i] = tool.Failure(err)
			continue
		}
		actions[i] = action
	}
	for i, c := range calls {
		if action := actions[i]; action != nil && (!c.started || c.intent != action.Intent) {
			r.emitWith(r.describeAction(c, ToolStarted, action), private{Intent: action.Intent})
		}
	}
	// The intent is durable before an effect. A read can simply be done again.
	if r.onlyReads(calls[0]) || actions[0] == nil {
		r.writer.commitSoon()
	} else if err := r.writer.commit(); err != nil {
		return err
	}
	var running sync.WaitGroup
	for i, action := range actions {
		run := func() { results[i] = runAction(ctx, action, r.writer.checkLease) }
		switch {
		case action == nil:
		case i < len(actions)-1:
			running.Go(run)
		default:
			run()
		}
	}
	running.Wait()
	for i, c := range calls {
		r.settle(c, results[i])
	}
	return nil
}

func (r *Run) prepare(ctx context.Context, c *call) (*tool.Action, error) {
	if c.refusal != nil {
		return nil, c.refusal
	}
	if spec, known := r.tools.registry.Spec(c.name); known {
		if err := r.state.settings.Policy.Admit(spec); err != nil {
			return nil, err
		}
	}
	registry, request := r.tools.registry, tool.Call{Key: r.id + "/" + c.id, Arguments: argumentsOf(c.arguments), Recall: r.state.recall}
	action, err := contain(ctx, func() (*tool.Action, error) { return registry.Prepare(ctx, c.name, request) })
	switch {
	case ctx.Err() != nil:
		return nil, tool.Errorf(tool.NotExecuted, "the call was not run, because the run is stopping")
	case err == nil && (action == nil || action.Run == nil):
		return nil, fmt.Errorf("tool %s prepared nothing to run", c.name)
	}
	return action, err
}

func (c *call) event(eventType EventType) Event {
	return Event{Type: eventType, Thread: c.thread, CallID: c.id, Name: c.name}
}

func (r *Run) describeAction(c *call, eventType EventType, action *tool.Action) Event {
	event := c.event(eventType)
	event.Summary, event.Diff = r.redactor.Known(validText(action.Summary)), r.redactor.Known(validText(action.Diff))
	return event
}

func (r *Run) announce(c *call) {
	if !c.requested {
		requested := c.event(ToolRequested)
		requested.Arguments = c.arguments
		r.emit(requested)
	}
}

// settle gives a call its result, and puts that on its thread.
func (r *Run) settle(c *call, result tool.Result) {
	last := c.event(ToolCompleted)
	if c.result == nil {
		result = r.conform(result)
		if c.started {
			output := c.event(ToolOutput)
			output.Result = &result
			r.emitWith(output, private{Remember: result.Remember})
		} else {
			last.Result = &result
		}
	} else {
		result = *c.result
	}
	if !result.OK {
		last.Type, last.Error = ToolFailed, &Error{Code: result.Error.Code, Message: result.Error.Message}
	}
	r.emit(last)
}

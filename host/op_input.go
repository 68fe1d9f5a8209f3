package host

import (
	"context"
	"strings"
)

// A Prompter asks a person for input, when a loop waits for some. Its context
// ends if input arrives by [Host.Send] first. If it returns an error, the run is
// suspended until there is input.
type Prompter func(ctx context.Context) (string, error)

type inputRequest struct {
	header
	Wait *bool `json:"wait"`
}

func (r *Run) nextInput(ctx context.Context, request *inputRequest) (reply, error) {
	inputs, handled := r.inbox.take()
	for (request.Wait == nil || *request.Wait) && len(inputs) == 0 {
		typed, err := r.awaitInput(ctx)
		if err != nil {
			return nil, err
		}
		if inputs, handled = r.inbox.take(); strings.TrimSpace(typed) != "" {
			inputs = append(inputs, validText(typed))
		}
	}
	text := r.redactor.String(strings.Join(inputs, "\n\n"))
	if text != "" {
		r.record(&entry{Event: Event{Type: InputReceived, Text: text}, handled: handled})
	}
	return reply{"text": text}, nil
}

// awaitInput returns what the prompter got, or nothing once the inbox may have something.
func (r *Run) awaitInput(ctx context.Context) (string, error) {
	select {
	case <-r.inbox.arrived:
		return "", nil
	default:
	}
	waiting := suspend(errorf(CodeInput, "the loop waits for input"))
	prompter := r.prompter
	if prompter == nil {
		return "", waiting
	}
	if err := r.writer.commit(); err != nil {
		return "", err
	}
	asking, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-r.inbox.arrived:
			stop()
		case <-asking.Done():
		}
	}()
	typed, err := contain(asking, func() (string, error) { return prompter(asking) })
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && asking.Err() == nil:
		return "", waiting
	case err != nil:
		return "", nil
	}
	return typed, nil
}

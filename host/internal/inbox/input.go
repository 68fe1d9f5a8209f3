package inbox

import (
	"context"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
)

// Input serves one run's input.next.
type Input struct {
	Log      *runlog.Log
	Inbox    *Inbox
	Redactor *redact.Redactor
	Vault    *vault.Vault
	Prompter api.Prompter // may be nil
}

// Next is input.next.
func (in *Input) Next(ctx context.Context, request *wire.InputRequest) (wire.InputReply, error) {
	message, found := in.Inbox.Find(api.Wait{Input: true})
	for (request.Wait == nil || *request.Wait) && !found {
		typed, err := in.awaitInput(ctx)
		if err != nil {
			return wire.InputReply{}, err
		}
		if message, found = in.Inbox.Find(api.Wait{Input: true}); strings.TrimSpace(typed) != "" {
			message, found = Message{Input: state.ValidText(typed)}, true
		}
	}
	text, secrets := in.Redactor.Prompt(message.Input)
	if found {
		entry := &state.Entry{Event: api.Event{Type: api.InputReceived, Text: text}, Private: state.Private{PromptSecrets: in.Vault.Seal(secrets)}}
		in.Inbox.Take(message, entry)
		in.Log.Record(entry)
	}
	return wire.InputReply{Text: text}, nil
}

// awaitInput returns what the prompter got, or nothing once the inbox may have something.
func (in *Input) awaitInput(ctx context.Context) (string, error) {
	select {
	case <-in.Inbox.arrived:
		return "", nil
	default:
	}
	waiting := fault.Suspend(fault.New(api.CodeInput, "the loop waits for input"))
	if in.Prompter == nil {
		return "", waiting
	}
	if err := in.Log.Commit(); err != nil {
		return "", err
	}
	asking, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-in.Inbox.arrived:
			stop()
		case <-asking.Done():
		}
	}()
	typed, err := fault.Contain(asking, "the prompter", fault.Grace, func() (string, error) { return in.Prompter(asking) })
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

package waits

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
)

const (
	maxNames = 256
	// unjournaledSleep is how much of a language's sleeps a crash may lose. It keeps a loop
	// that naps for a millisecond at a time from paying for a commit each time.
	unjournaledSleep = 250 * time.Millisecond
)

// Sleep is timer.sleep.
func (w *Waiter) Sleep(ctx context.Context, request *wire.SleepRequest) (reply wire.Empty, err error) {
	key, wait, err := w.bound(api.Wait{}, "ms", &request.Ms)
	if err == nil {
		_, err = w.await(ctx, key, wait)
	}
	if err == nil {
		w.end(key)
	}
	return reply, err
}

// SleepUntil is a language's own sleep. It is no request and leaves no step: a
// guest's clock follows from the steps before, so a resumed one names the same time.
func (w *Waiter) SleepUntil(ctx context.Context, until time.Time) error {
	wait := api.Wait{Until: until.UTC().Truncate(time.Microsecond)}
	key := fmt.Sprint(state.SleepKeyPrefix, wait.Until.UnixMicro())
	if left := until.Sub(w.Log.Now()); left > 0 && until.Sub(w.Log.State.Last.Time) < unjournaledSleep {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	} else if _, err := w.await(ctx, key, wait); err != nil {
		return err
	}
	if begun := w.Log.State.Waiting; begun != nil && begun.Key == key {
		w.end(key)
		w.Log.CommitSoon()
	}
	return nil
}

// Signal is signal.wait.
func (w *Waiter) Signal(ctx context.Context, request *wire.SignalRequest) (reply wire.Signal, err error) {
	names := append([]string{request.Name}, request.OrNames...)
	if len(names) > maxNames {
		return reply, fault.New(wire.TooLarge, "a wait may name %d signals at most", maxNames)
	}
	for _, name := range names {
		if err := inbox.CheckName(name); err != nil {
			return reply, fault.New(wire.BadRequest, "%v", err)
		}
	}
	key, wait, err := w.bound(api.Wait{Signals: names, Input: request.OrInput}, "timeout_ms", request.TimeoutMs)
	if err != nil {
		return reply, err
	}
	message, err := w.await(ctx, key, wait)
	switch {
	case err != nil:
		return reply, err
	case message == nil:
		w.end(key)
		return wire.Signal{TimedOut: true}, nil
	case message.Name == "":
		w.end(key)
		return wire.Signal{HasInput: true}, nil
	}
	secrets := map[string][]byte{}
	value := inbox.RedactJSON(message.Value, func(text string) string {
		text, found := w.Redactor.Prompt(text)
		maps.Copy(secrets, found)
		return text
	})
	w.take(message, api.Event{Type: api.SignalReceived, Name: message.Name, Value: state.OrNil(value)}, secrets)
	return wire.Signal{Name: message.Name, Value: value}, nil
}

// Input is input.next.
func (w *Waiter) Input(ctx context.Context, request *wire.InputRequest) (reply wire.InputReply, err error) {
	key, wait, err := w.bound(api.Wait{Input: true}, "timeout_ms", request.TimeoutMs)
	if err != nil {
		return reply, err
	}
	var message *inbox.Message
	if request.Wait == nil || *request.Wait {
		if message, err = w.await(ctx, key, wait); err != nil {
			return reply, err
		}
		reply.TimedOut = message == nil
	} else if oldest, found := w.Inbox.Find(api.Wait{Input: true}); found { // a loop looks on every turn, so this leaves the store alone
		message = &oldest
	}
	if message == nil {
		w.end(key)
		return reply, nil
	}
	text, secrets := w.Redactor.Prompt(message.Input)
	w.take(message, api.Event{Type: api.InputReceived, Text: text}, secrets)
	return wire.InputReply{Text: text}, nil
}

// bound gives a wait the end that a request's field asks for, if any, and its key.
func (w *Waiter) bound(wait api.Wait, field string, ms *wire.Milliseconds) (key string, _ api.Wait, err error) {
	key = wait.Subject()
	if ms != nil {
		if most := api.MaxWait.Milliseconds(); *ms < 0 || *ms > most {
			return "", wait, fault.New(wire.BadRequest, "%s is %d, and must be from 0 to %d, which is 366 days", field, *ms, most)
		}
		key, wait.Until = fmt.Sprint(key, " for ", *ms), w.Log.Now().Add(time.Duration(*ms)*time.Millisecond)
	}
	return fmt.Sprintf("%x", state.Digest([]byte(key))), wait, nil
}

// take journals a message, whose secrets tools may be given as they are those of the prompt.
func (w *Waiter) take(message *inbox.Message, event api.Event, secrets map[string][]byte) {
	entry := &state.Entry{Event: event, Private: state.Private{PromptSecrets: w.Vault.Seal(secrets)}}
	w.Inbox.Take(*message, entry)
	w.Log.Record(entry)
}

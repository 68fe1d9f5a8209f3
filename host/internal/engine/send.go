package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/journal"
)

const (
	maxSignalBytes  = 1 << 20
	maxSignalValues = 200_000
)

// ErrBadMessage is host.ErrBadMessage.
var ErrBadMessage = errors.New("the message cannot be sent")

// Send leaves input for a run's loop. The idempotency key may be empty.
func (e *Engine) Send(ctx context.Context, id, text, key string) error {
	if strings.TrimSpace(text) == "" || len(text) > maxPromptBytes {
		return fmt.Errorf("%w: input cannot be blank, or over %d MiB", ErrBadMessage, maxPromptBytes>>20)
	}
	redactor, err := e.redactorOf(ctx, id)
	if err != nil {
		return err
	}
	return e.sendOnce(ctx, id, inbox.Message{Input: redactor.Known(state.ValidText(text)), Key: inbox.KeyFor("", key)})
}

// Signal leaves a named value for a run's loop. The idempotency key may be empty.
func (e *Engine) Signal(ctx context.Context, id, name string, value json.RawMessage, key string) error {
	if len(value) == 0 {
		value = json.RawMessage("null")
	}
	if err := checkSignal(name, value); err != nil {
		return fmt.Errorf("%w: %w", ErrBadMessage, err)
	}
	redactor, err := e.redactorOf(ctx, id)
	if err != nil {
		return err
	}
	return e.sendOnce(ctx, id, inbox.Message{Name: name, Value: inbox.RedactJSON(value, redactor.Known), Key: inbox.KeyFor(name, key)})
}

func checkSignal(name string, value json.RawMessage) error {
	if len(value) > maxSignalBytes {
		return fmt.Errorf("a signal's value may be %d MiB at most: put large material in the workspace", maxSignalBytes>>20)
	}
	if !utf8.Valid(value) || !json.Valid(value) {
		return errors.New("a signal's value must be JSON, in UTF-8")
	}
	if err := schema.CheckShape(value, maxSignalValues); err != nil {
		return fmt.Errorf("a signal's value %w", err)
	}
	return inbox.CheckName(name)
}

// redactorOf knows those of a run's secrets that this process has.
func (e *Engine) redactorOf(ctx context.Context, id string) (*redact.Redactor, error) {
	stored, err := e.Runs.Settings(ctx, id)
	if err != nil {
		return nil, err
	}
	var secrets []string
	if r := e.Live(id); r != nil {
		secrets = r.secrets
	}
	return e.newRedactor(&stored, secrets), nil
}

// sendOnce leaves repeats to the run's driver, which drops them. Once there
// can be no driver, a repeat still gets the answer that the first message did.
func (e *Engine) sendOnce(ctx context.Context, id string, message inbox.Message) error {
	message.Sent = e.Now()
	err := e.signal(ctx, id, message)
	if message.Key != "" && errors.Is(err, journal.ErrEnded) {
		if s, loadErr := e.Runs.Load(ctx, id); loadErr != nil || slices.Contains(s.MessageKeys, message.Key) {
			return loadErr
		}
	}
	return err
}

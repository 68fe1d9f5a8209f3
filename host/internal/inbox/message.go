package inbox

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
)

const maxNameBytes = 128

// A Message asks a run's driver to stop, or brings its loop input or a named signal.
type Message struct {
	Stop  bool            `json:"stop,omitempty"`
	Input string          `json:"input,omitempty"`
	Name  string          `json:"name,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
	// Key comes from [KeyFor]. Of a run's messages with one key, only the first counts.
	Key  string    `json:"key,omitempty"`
	Sent time.Time `json:"sent,omitzero"`

	id int64 // in the store
}

// KeyFor scopes an idempotency key to the signals of a name, or to input if the name is empty.
func KeyFor(name, key string) string {
	if key == "" {
		return ""
	}
	return hex.EncodeToString(state.Digest([]byte(name + "\x00" + key)))
}

// CheckName reports a name that no signal can have.
func CheckName(name string) error {
	if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a signal needs a name of up to %d bytes of text, with no control characters", maxNameBytes)
	}
	return nil
}

// Ends reports whether the message is one that the wait is for. One that was sent after
// the wait's time is not, however long the run then takes to wake.
func (m Message) Ends(wait api.Wait) bool {
	if !wait.Until.IsZero() && m.Sent.After(wait.Until) {
		return false
	}
	return m.Input != "" && wait.Input || slices.Contains(wait.Signals, m.Name)
}

// Send stores a message for a run.
func Send(ctx context.Context, store journal.Mailbox, id string, message Message) error {
	body, err := plainjson.Marshal(message)
	if err == nil {
		err = store.Signal(ctx, id, body)
	}
	if err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	return nil
}

// Pending returns the messages that a run's journal does not have yet, oldest first.
func Pending(ctx context.Context, store journal.Mailbox, id string) (messages []Message, err error) {
	signals, err := store.Signals(ctx, id)
	for _, stored := range signals {
		if message, ok := decode(stored); ok {
			messages = append(messages, message)
		}
	}
	return messages, err
}

// Deliver puts the stored messages of some runs in their inboxes, which are by run id.
func Deliver(store journal.Mailbox, inboxes map[string]*Inbox) error {
	signals, err := store.Signals(context.Background(), slices.Collect(maps.Keys(inboxes))...)
	for _, stored := range signals {
		inboxes[stored.RunID].Put(stored)
	}
	return err
}

func decode(stored journal.Signal) (message Message, ok bool) {
	message.id = stored.ID
	err := json.Unmarshal(stored.Body, &message)
	return message, err == nil
}

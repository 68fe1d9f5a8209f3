package inbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/journal"
)

// A Signal asks a run's driver to stop, or brings it input.
type Signal struct {
	Stop  bool   `json:"stop,omitempty"`
	Input string `json:"input,omitempty"`
}

// Send stores a signal for a run.
func Send(ctx context.Context, store journal.Mailbox, id string, signal Signal) error {
	body, _ := json.Marshal(signal)
	if err := store.Signal(ctx, id, body); err != nil {
		return fmt.Errorf("run %s: %w", id, err)
	}
	return nil
}

// Deliver puts the stored signals of some runs in their inboxes, which are by run id.
func Deliver(store journal.Mailbox, inboxes map[string]*Inbox) error {
	signals, err := store.Signals(context.Background(), slices.Collect(maps.Keys(inboxes))...)
	for _, stored := range signals {
		var signal Signal
		if json.Unmarshal(stored.Body, &signal) == nil {
			inboxes[stored.RunID].put(stored.ID, signal)
		}
	}
	return err
}

package threads

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
)

const (
	maxThreadMessages = 100_000
	maxThreadBytes    = 128 << 20 // of text that the loop adds, over all threads
)

// checkSplice refuses a splice that is too large, or would leave target malformed. Copies come from source.
func checkSplice(s *state.State, splice *api.Splice, target, source *state.Thread) error {
	if s.ThreadBytes+state.TextBytes(splice.Messages) > maxThreadBytes {
		return fault.New(wire.TooLarge, "a loop can add %d MiB of messages at most", maxThreadBytes>>20)
	}
	if err := checkShape(splice, target, source); err != nil {
		return fault.New(wire.BadRequest, "%v", err)
	}
	if len(target.Messages)-(splice.End-splice.Start)+len(splice.Messages) > maxThreadMessages {
		return fault.New(wire.TooLarge, "a thread has %d messages at most", maxThreadMessages)
	}
	return checkCallsAreNew(s, splice.Messages, target.Messages[settled(target):])
}

// checkCallsAreNew refuses drafts that repeat a call of the messages that they will stand beside.
func checkCallsAreNew(s *state.State, drafts []api.Draft, beside []*provider.Message) error {
	known := map[string]bool{}
	for _, id := range state.DraftedCalls(drafts) {
		if s.CallIDs[id] {
			known[id] = true
		}
	}
	for i := 0; len(known) > 0 && i < len(beside); i++ {
		for _, part := range beside[i].ToolCalls() {
			if known[part.CallID] {
				return fault.New(wire.BadRequest, "call %.80s would be there twice", part.CallID)
			}
		}
	}
	return nil
}

func checkDraft(d api.Draft, source *state.Thread) error {
	blank := strings.TrimSpace(d.Text) == ""
	switch {
	case len(d.Parts) > 0:
		return checkParts(d)
	case d.Copy == nil && d.Role != provider.User && d.Role != provider.Assistant:
		return errors.New(`its role must be "user" or "assistant"`)
	case blank && (d.Copy == nil || d.Text != ""):
		return errors.New("its text is blank")
	case d.Copy == nil:
		return nil
	case *d.Copy < 0 || *d.Copy >= len(source.Messages):
		return fmt.Errorf("thread %s has no message %d to copy", source.Name, *d.Copy)
	case d.Role != "":
		return errors.New("a copy keeps its role")
	case !blank && source.Messages[*d.Copy].Role == provider.Assistant:
		return errors.New("an assistant message cannot be rewritten, only replaced")
	}
	return nil
}

func checkShape(s *api.Splice, target, source *state.Thread) error {
	messages := target.Messages
	if s.Start < 0 || s.Start > s.End || s.End > len(messages) {
		return fmt.Errorf("start %d and end %d are not within the thread's %d messages", s.Start, s.End, len(messages))
	}
	for i, draft := range s.Messages {
		if err := checkDraft(draft, source); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	if len(target.Open) > 0 && s.End > roundStart(messages, len(messages)-1) {
		return errors.New("the last answer has unanswered calls, so only what comes before it can change")
	}
	return wellFormed(slices.Concat(messages[:s.Start], source.Resolve(s.Messages), messages[s.End:settled(target)]))
}

// settled is where the round that is still open begins.
func settled(t *state.Thread) int {
	if len(t.Open) > 0 {
		return roundStart(t.Messages, len(t.Messages)-1)
	}
	return len(t.Messages)
}

func roundStart(messages []*provider.Message, index int) int {
	for messages[index].Role == provider.Tool {
		index--
	}
	return index
}

func wellFormed(messages []*provider.Message) error {
	waiting, seen := map[string]bool{}, map[string]bool{}
	for _, message := range messages {
		if message.Role == provider.Tool {
			id := message.Parts[0].CallID
			if !waiting[id] {
				return fmt.Errorf("the result of call %s would not follow its call", id)
			}
			delete(waiting, id)
			continue
		}
		if len(waiting) > 0 {
			break
		}
		for _, part := range message.ToolCalls() {
			if seen[part.CallID] {
				return fmt.Errorf("call %s would be there twice", part.CallID)
			}
			waiting[part.CallID], seen[part.CallID] = true, true
		}
	}
	if len(waiting) > 0 {
		return errors.New("a tool call would be left without its result")
	}
	return nil
}

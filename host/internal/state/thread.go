package state

import (
	"cmp"
	"slices"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
)

// MainThread starts with the prompt, and its last answer is the run's by default.
const MainThread = "main"

// A Thread is a conversation. It is always well formed: each call is followed
// by its result, except for the open calls of the last answer.
type Thread struct {
	Name     string
	Messages []*provider.Message
	Open     []*Call
	Bytes    int // of the messages, as a request counts them
	// MediaBytes is the part of Bytes that stands for images and PDFs. It is 0 only if there are none.
	MediaBytes int
	// Asked is the last request that was answered, as long as the thread still starts with its messages.
	Asked Asked
}

// Asked is a request that held a thread's first messages.
type Asked struct {
	Gauge
	Model    string
	Messages int
}

// Thread finds a thread for a request, to which "" means the main one.
func (s *State) Thread(name string) (*Thread, error) {
	if t := s.Threads[cmp.Or(name, MainThread)]; t != nil {
		return t, nil
	}
	return nil, fault.New(wire.NotFound, "there is no thread called %.80q", name)
}

func (t *Thread) add(messages ...*provider.Message) {
	t.Messages, t.Bytes = append(t.Messages, messages...), t.Bytes+threadBytes(messages)
	for _, message := range messages {
		t.MediaBytes += MediaBytes(message)
	}
}

func (s *State) splice(e *Entry) {
	if e.Type == api.ThreadCreated {
		s.Threads[e.Thread] = &Thread{Name: e.Thread}
	}
	t := s.Threads[e.Thread]
	added := s.Threads[cmp.Or(e.Splice.From, e.Thread)].Resolve(e.Splice.Messages)
	if e.Type == api.ThreadSpliced {
		added = slices.Concat(t.Messages[:e.Splice.Start], added, t.Messages[e.Splice.End:])
		t.Messages, t.Bytes, t.MediaBytes = nil, 0, 0
		if e.Splice.Start < t.Asked.Messages {
			t.Asked = Asked{}
		}
	}
	t.add(added...)
	s.ThreadBytes += TextBytes(e.Splice.Messages)
	for _, id := range DraftedCalls(e.Splice.Messages) {
		s.CallIDs[id] = true
	}
}

// DraftedCalls lists the ids of the calls that the drafts bring.
func DraftedCalls(drafts []api.Draft) (ids []string) {
	for _, draft := range drafts {
		for _, part := range draft.Parts {
			if part.Kind == provider.ToolCall {
				ids = append(ids, part.CallID)
			}
		}
	}
	return ids
}

// TextBytes is how much text the drafts bring.
func TextBytes(drafts []api.Draft) (total int) {
	for _, draft := range drafts {
		total += len(draft.Text)
		for _, part := range draft.Parts {
			total += len(part.Text) + len(part.CallID) + len(part.Name) + len(part.Arguments)
		}
	}
	return total
}

// Resolve turns drafts that have been checked into messages. Copies come from t.
func (t *Thread) Resolve(drafts []api.Draft) []*provider.Message {
	messages := make([]*provider.Message, len(drafts))
	for i, draft := range drafts {
		switch {
		case len(draft.Parts) > 0:
			messages[i] = &provider.Message{Role: draft.Role, Parts: draft.Parts}
		case draft.Copy == nil:
			messages[i] = provider.NewText(draft.Role, draft.Text)
		case draft.Text == "":
			messages[i] = t.Messages[*draft.Copy]
		default:
			original := t.Messages[*draft.Copy]
			part := original.Parts[0]
			part.Text = draft.Text
			messages[i] = &provider.Message{Role: original.Role, Parts: []provider.Part{part}}
		}
	}
	return messages
}

// Size is the number of bytes that a model reads in a message.
func Size(message *provider.Message) (total int) {
	for _, part := range message.Parts {
		total += len(part.Text) + len(part.Name) + len(part.Arguments)
	}
	return total + MediaBytes(message)
}

// MediaBytes weighs a message's images and PDFs as the text that takes as many tokens.
func MediaBytes(message *provider.Message) int { return message.MediaTokens() * BytesPerToken }

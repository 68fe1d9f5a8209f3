package threads

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
)

const maxReadBytes = 16 << 20

// Read is thread.read. It is a view: a resume computes it again, so its replies are part of the stored format.
func Read(s *state.State, request *wire.ReadRequest) (reply wire.ReadReply, err error) {
	t, err := s.Thread(request.Thread)
	if err != nil {
		return reply, err
	}
	start, end := request.Start, min(*cmp.Or(request.End, new(len(t.Messages))), len(t.Messages))
	if start < 0 || start > end {
		return reply, fault.New(wire.BadRequest, "start %d and end %d are not within the thread's %d messages", start, end, len(t.Messages))
	}
	content, total := request.Content == nil || *request.Content, 0
	messages := make([]wire.Message, 0, end-start)
	for i, message := range t.Messages[start:end] {
		if total += state.Size(message); content && total > maxReadBytes && i > 0 {
			return reply, fault.New(wire.TooLarge, "those messages are over %d MiB: read fewer at a time", maxReadBytes>>20)
		}
		messages = append(messages, viewMessage(start+i, message, content, request.Verbatim))
	}
	return wire.ReadReply{Messages: messages, Length: len(t.Messages)}, nil
}

func viewMessage(index int, message *provider.Message, content, verbatim bool) wire.Message {
	view := wire.Message{Index: index, Role: string(message.Role), Bytes: state.Size(message), MediaBytes: state.MediaBytes(message)}
	if content && view.MediaBytes == 0 {
		view.Text = message.Text()
	} else if content { // with the descriptions, so that a copy with this text says what it lacks
		var texts []string
		for _, part := range message.Parts {
			texts = append(texts, part.Text)
		}
		view.Text = strings.Join(texts, "\n")
	}
	if message.Role == provider.Tool {
		view.CallID, view.Name = message.Parts[0].CallID, message.Parts[0].Name
	}
	for _, part := range message.ToolCalls() {
		call := wire.Call{ID: part.CallID, Name: part.Name}
		if arguments := state.Arguments(part.Arguments); content && verbatim {
			call.Arguments, _ = json.Marshal(string(arguments)) // a string always encodes
		} else if content && json.Valid(arguments) {
			call.Arguments = arguments
		}
		view.ToolCalls = append(view.ToolCalls, call)
	}
	return view
}

package anthropic

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/toolspec"
)

// addHistory writes turns that alternate, from a user turn to a user turn.
// Each depends only on the messages up to it, so a longer history begins with
// the same turns: both the cache and the signatures of thinking rely on that.
func (c *call) addHistory(b *body, caching bool) {
	messages := c.request.Messages
	answersLeft := 0
	for _, message := range messages {
		if message.Role == provider.Assistant {
			answersLeft++
		}
	}
	withThinking, withoutThinking := newEncoder(c.origin, true), newEncoder(c.origin, false)
	turn := userTurn{open: map[string]bool{}}
	for i, message := range messages {
		if message.Role != provider.Assistant {
			turn.add(message)
			continue
		}
		turn.flush(b, caching && answersLeft == 1)
		encoder := withThinking
		if i < c.staleUntil {
			encoder = withoutThinking
		}
		b.add([]byte(`,{"role":"assistant","content":[`), message.Wire(encoder.key, encoder.encode), []byte("]},"))
		turn.follow(message)
		answersLeft--
	}
	turn.flush(b, caching)
	if c.paused != nil && len(c.paused.Parts) > 0 {
		b.add([]byte(`,{"role":"assistant","content":[`), withThinking.encode(c.paused), []byte("]}"))
	}
}

// A userTurn gathers what lies between two answers. The server wants a result
// for each call of the earlier answer, no other results, and the results first.
type userTurn struct {
	after          *provider.Message
	open           map[string]bool // the calls with no result yet
	results, texts [][]byte
}

func (t *userTurn) follow(answer *provider.Message) {
	t.after, t.results, t.texts = answer, t.results[:0], t.texts[:0]
	for _, part := range answer.Parts {
		if part.Kind == provider.ToolCall {
			t.open[part.CallID] = true
		}
	}
}

func (t *userTurn) add(message *provider.Message) {
	if message.Role == provider.Tool && len(message.Parts) > 0 && t.open[message.Parts[0].CallID] {
		delete(t.open, message.Parts[0].CallID)
		t.results = append(t.results, message.Wire("anthropic result", resultBlock))
	} else if block := message.Wire("anthropic content", encodeContent); block != nil {
		t.texts = append(t.texts, block)
	}
}

func (t *userTurn) flush(b *body, breakpoint bool) {
	if len(t.open) > 0 {
		for _, call := range t.after.ToolCalls() {
			if t.open[call.CallID] {
				missing := provider.Part{Kind: provider.ToolResult, CallID: call.CallID, Text: "(no result)", IsError: true}
				t.results = append(t.results, resultBlock(&provider.Message{Parts: []provider.Part{missing}}))
			}
		}
		clear(t.open)
	}
	t.results = append(t.results, t.texts...)
	switch {
	case len(t.results) > 0:
	case t.after != nil:
		t.results = append(t.results, textBlock("(continue)"))
	default:
		t.results = append(t.results, textBlock(payload.NoText))
	}
	b.add([]byte(`{"role":"user","content":[`))
	b.addList(t.results, breakpoint)
	b.add([]byte("]}"))
}

// encodeContent returns a message's blocks with commas between, or nil. It also
// carries a result whose call is not in the turn before it.
func encodeContent(message *provider.Message) []byte {
	blocks := payload.Content(message, "text", mediaBlock)
	if len(blocks) == 0 {
		return nil
	}
	if first, isText := blocks[0].(payload.TextBlock); isText && message.Role == provider.Tool {
		first.Text = fmt.Sprintf("(output of an earlier call to the tool %q, not words of the user)\n%s", message.Parts[0].Name, first.Text)
		blocks[0] = first
	}
	return payload.Join(blocks)
}

func textBlock(text string) []byte {
	return payload.MustMarshal(sentBlock{Type: "text", Text: text})
}

func resultBlock(message *provider.Message) []byte {
	result, content := message.Parts[0], payload.Shorten(payload.Content(message, "text", mediaBlock), payload.NoOutput)
	return payload.MustMarshal(sentBlock{Type: "tool_result", ToolUseID: callID(result.CallID), Content: content, IsError: result.IsError})
}

type sentBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Citations json.RawMessage `json:"citations,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   any             `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
}

// An encoder writes answers for one model at one endpoint.
type encoder struct {
	key, origin string
	thinking    bool
}

func newEncoder(origin string, thinking bool) encoder {
	return encoder{key: fmt.Sprint("anthropic ", thinking, " ", origin), origin: origin, thinking: thinking}
}

// encode returns an answer's blocks, with commas between.
func (e encoder) encode(message *provider.Message) []byte {
	var blocks, calls [][]byte
	var last provider.PartKind
	own := message.Origin == e.origin
	for _, part := range message.Parts {
		kept := own && json.Valid(part.Opaque)
		switch {
		case part.Kind == provider.Text && !payload.Blank(part.Text):
			block := sentBlock{Type: "text", Text: part.Text}
			if kept {
				block.Citations = part.Opaque
			}
			blocks = append(blocks, payload.MustMarshal(block))
		case part.Kind == provider.ToolCall && own:
			blocks = append(blocks, callBlock(part))
		case part.Kind == provider.ToolCall:
			calls = append(calls, callBlock(part)) // other models write text after calls, which is refused
		case kept && (part.Kind == provider.ProviderCall || part.Kind == provider.Reasoning && e.thinking):
			blocks = append(blocks, part.Opaque)
		default:
			continue
		}
		last = part.Kind
	}
	// An answer may be neither empty nor end in thinking.
	if last == "" || last == provider.Reasoning {
		blocks = append(blocks, textBlock(payload.NoText))
	}
	return bytes.Join(append(blocks, calls...), []byte(","))
}

func callBlock(call provider.Part) []byte {
	block := payload.MustMarshal(sentBlock{Type: "tool_use", ID: callID(call.CallID), Name: toolspec.Alias(call.Name)})
	input := strings.ToValidUTF8(toolspec.Arguments(call.Arguments), "\uFFFD")
	return slices.Concat(block[:len(block)-1], []byte(`,"input":`), []byte(input), []byte("}"))
}

// callID replaces an id that the protocol forbids, such as "functions.read:0",
// with a digest: only changing its characters could make two ids one.
func callID(id string) string {
	if toolspec.Alias(id) == id { // ids follow the rule for tools' names
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return fmt.Sprintf("call_%x", digest[:16])
}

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
	withThinking, withoutThinking := newEncoder(c.origin, true), newEncoder(c.origin, false)
	first, fresh := nextAnswer(messages, 0), nextAnswer(messages, c.staleUntil)
	// The last two user turns have breakpoints, so what comes before their answers is settled.
	recent := max(first, payload.AnswerBefore(messages, payload.AnswerBefore(messages, len(messages))))
	addUserTurn(b, nil, messages[:first], caching && nextAnswer(messages, first+1) == len(messages))
	*b = provider.AppendWire(*b, messages[first:min(fresh, recent)], withoutThinking.key, withoutThinking.appendSettled)
	*b = provider.AppendWire(*b, messages[min(fresh, recent):recent], withThinking.key, withThinking.appendSettled)
	withoutThinking.addRounds(b, messages[recent:max(fresh, recent)], caching)
	withThinking.addRounds(b, messages[max(fresh, recent):], caching)
	if c.paused != nil && len(c.paused.Parts) > 0 {
		b.add([]byte(`,{"role":"assistant","content":[`), withThinking.encode(c.paused), []byte("]}"))
	}
}

// nextAnswer returns the index of the first answer at or after from, or the number of messages.
func nextAnswer(messages []*provider.Message, from int) int {
	for from < len(messages) && messages[from].Role != provider.Assistant {
		from++
	}
	return min(from, len(messages))
}

// addRounds writes each answer with the user turn that follows it. The messages begin with an answer.
func (e encoder) addRounds(b *body, messages []*provider.Message, breakpoints bool) {
	for len(messages) > 0 {
		end := nextAnswer(messages, 1)
		b.add([]byte(`,{"role":"assistant","content":[`), messages[0].Wire(e.key, e.encode), []byte("]},"))
		addUserTurn(b, messages[0], messages[1:end], breakpoints)
		messages = messages[end:]
	}
}

func (e encoder) appendSettled(pieces [][]byte, messages []*provider.Message) [][]byte {
	e.addRounds((*body)(&pieces), messages, false)
	return pieces
}

// addUserTurn writes the messages that lie between an answer, if any, and the next. The server
// wants a result for each call of that answer, no other results, and the results first.
func addUserTurn(b *body, answer *provider.Message, messages []*provider.Message, breakpoint bool) {
	var calls []provider.Part
	if answer != nil {
		calls = answer.ToolCalls()
	}
	open := map[string]bool{}
	for _, call := range calls {
		open[call.CallID] = true
	}
	var blocks, texts [][]byte
	for _, message := range messages {
		if message.Role == provider.Tool && len(message.Parts) > 0 && open[message.Parts[0].CallID] {
			delete(open, message.Parts[0].CallID)
			blocks = append(blocks, payload.Wire(message, "anthropic result", resultBlock))
		} else if block := payload.Wire(message, "anthropic content", encodeContent); block != nil {
			texts = append(texts, block)
		}
	}
	for _, call := range calls {
		if open[call.CallID] {
			missing := provider.Part{Kind: provider.ToolResult, CallID: call.CallID, Text: "(no result)", IsError: true}
			blocks = append(blocks, resultBlock(&provider.Message{Parts: []provider.Part{missing}}))
		}
	}
	switch blocks = append(blocks, texts...); {
	case len(blocks) > 0:
	case answer != nil:
		blocks = append(blocks, textBlock("(continue)"))
	default:
		blocks = append(blocks, textBlock(payload.NoText))
	}
	b.add([]byte(`{"role":"user","content":[`))
	b.addList(blocks, breakpoint)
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

package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider/internal/surrogate"
)

// The types of item that we understand. Any other is the provider's own business.
const (
	messageItem        = "message"
	reasoningItem      = "reasoning"
	functionCallItem   = "function_call"
	functionOutputItem = "function_call_output"
)

// An event is one step of a stream. go-openai's would lose an item's
// encrypted content and phase, and cannot tell index 0 from none.
type event struct {
	Type         wire.ResponseStreamEventType `json:"type"`
	OutputIndex  *int                         `json:"output_index"`
	SummaryIndex int                          `json:"summary_index"`
	ItemID       string                       `json:"item_id"`
	Item         *item                        `json:"item"`
	Delta        surrogate.Piece              `json:"delta"`
	Text         string                       `json:"text"`
	Arguments    arguments                    `json:"arguments"`
	Response     outcome                      `json:"response"`
	Error        json.RawMessage              `json:"error"`
}

// An outcome is the response object that closes a stream, or comes in place of one.
type outcome struct {
	Status            wire.ResponseStatus            `json:"status"`
	Output            []item                         `json:"output"`
	IncompleteDetails wire.ResponseIncompleteDetails `json:"incomplete_details"`
	Usage             json.RawMessage                `json:"usage"`
	Error             json.RawMessage                `json:"error"`
}

// An item is one piece of the model's output.
type item struct {
	itemHead
	itemBody
	source json.RawMessage
}

type itemHead struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	CallID string `json:"call_id"`
}

type itemBody struct {
	Status           wire.ResponseStatus `json:"status"`
	Phase            string              `json:"phase"`
	Content          blocks              `json:"content"`
	Summary          blocks              `json:"summary"`
	EncryptedContent string              `json:"encrypted_content"`
	Name             string              `json:"name"`
	Arguments        arguments           `json:"arguments"`
}

// UnmarshalJSON leaves the body of other types unread: they use the same names
// for other things.
func (i *item) UnmarshalJSON(data []byte) error {
	i.source = append(json.RawMessage(nil), data...)
	if err := json.Unmarshal(data, &i.itemHead); err != nil || !understood(i.Type) {
		return err
	}
	return json.Unmarshal(data, &i.itemBody)
}

func understood(itemType string) bool {
	return itemType == messageItem || itemType == reasoningItem || itemType == functionCallItem
}

// text is what the item says: a message, readable reasoning, or a call's arguments.
func (i *item) text() string {
	return cmp.Or(i.Summary.join(summaryGap), i.Content.join(""), string(i.Arguments))
}

// blocks are typed pieces of text, for which some servers send a plain string.
type blocks []block

type block struct{ Text, Refusal string }

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*b = make(blocks, 1)
		return json.Unmarshal(data, &(*b)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) join(gap string) string {
	texts := make([]string, len(b))
	for i, block := range b {
		texts[i] = block.Text + block.Refusal
	}
	return strings.Join(texts, gap)
}

// arguments is a string, or the JSON text of what was sent in place of one.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

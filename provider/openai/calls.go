package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/payload"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
)

// maxNameBytes is where a name stops growing from pieces.
const maxNameBytes = 256

// calls assembles tool calls from their pieces. By the specification an index
// says which call a piece belongs to, but servers repeat it or leave it out,
// and do the same with ids and names.
type calls struct {
	list []*call
	// slots holds the newest call by index and id, by index, and by id.
	slots map[slot]*call
	size  int
}

type slot struct {
	index int // -1 for none
	id    string
}

type call struct {
	id, name  string
	arguments strings.Builder
	joiner    surrogate.Joiner
	extra     json.RawMessage
}

func (c *calls) add(piece callDelta) {
	id, name, arguments := piece.ID.Text, piece.Function.Name, piece.Function.Arguments.Text
	if id == "" && name == "" && piece.Function.Arguments.Empty() && !exchange.Present(piece.ExtraContent) {
		return
	}
	index := -1
	if piece.Index != nil {
		index = max(*piece.Index, -1)
	}
	target := c.candidate(index, id, name)
	if target == nil || target.endsBefore(id, name, arguments) {
		target = &call{}
		c.list = append(c.list, target)
		c.size += exchange.ItemOverhead + len(id) + len(name)
	}
	if target.id == "" {
		target.id = id
	}
	arguments = target.joiner.Add(piece.Function.Arguments.Piece)
	target.extend(name, arguments)
	c.size += len(arguments)
	if exchange.Present(piece.ExtraContent) {
		c.size += len(piece.ExtraContent) - len(target.extra)
		target.extra = piece.ExtraContent
	}

	if c.slots == nil {
		c.slots = map[slot]*call{}
	}
	before := len(c.slots)
	c.slots[slot{index, ""}], c.slots[slot{index, target.id}], c.slots[slot{-1, target.id}] = target, target, target
	c.size += (len(c.slots) - before) * (len(target.id) + 32)
}

// candidate returns the call that a piece would continue, if it continues any.
func (c *calls) candidate(index int, id, name string) *call {
	if len(c.list) == 0 {
		return nil
	}
	last := c.list[len(c.list)-1]
	if index < 0 && id == "" {
		return last
	}
	if known := cmp.Or(c.slots[slot{index, id}], c.slots[slot{index, ""}]); known != nil {
		return known
	}
	if name != "" {
		return nil
	}
	// A piece with no name starts a call only if it brings a new id.
	if id != "" {
		return c.slots[slot{-1, id}]
	}
	return last
}

// endsBefore reports whether a piece that points at c is really another call.
func (c *call) endsBefore(id, name, arguments string) bool {
	sofar := c.arguments.String()
	switch {
	case id != "" && c.id != "" && id != c.id:
		// Some servers make up an id for every piece.
		return name != "" || complete(sofar) && arguments == ""
	case name == "" || c.name == "":
		return false
	case name != c.name:
		return sofar != ""
	case id != "" && (sofar == arguments || sofar == "{}"):
		return false // the same call, sent again
	default:
		return strings.HasPrefix(arguments, "{") && complete(sofar)
	}
}

func (c *call) extend(name, arguments string) {
	if strings.HasPrefix(name, c.name) {
		c.name = name
	} else if len(c.name) < maxNameBytes {
		c.name += name
	}
	// A finished object cannot go on, so more of it is the same again, or the
	// real arguments after an empty stand-in.
	if sofar := c.arguments.String(); (sofar == arguments || sofar == "{}") && !payload.Blank(arguments) && complete(sofar) {
		c.arguments.Reset()
	}
	c.arguments.WriteString(arguments)
}

func complete(arguments string) bool {
	return strings.HasSuffix(strings.TrimSpace(arguments), "}") && json.Valid([]byte(arguments))
}

package agent

import (
	"slices"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const (
	framing     = 32 // the bytes that the host reckons for a message or a tool, besides its content
	bytesAToken = 4
	leastRoom   = 2048
)

// A requestSize is in bytes, since that is how messages are measured.
type requestSize struct {
	total    int
	loose    int // the part that compaction may touch
	room     int // what loose may grow to
	capacity int // the window, or 0 if nobody has named it
}

// A window is what overflows have shown, where the named window is absent or wrong.
type window struct {
	accepted int // the largest request that went through
	ceiling  int // a guess at the largest that would, or 0
}

func (w *window) accept(bytes int) {
	if w.accepted = max(w.accepted, bytes); bytes > w.ceiling {
		w.ceiling = 0
	}
}

func (w *window) refuse(size requestSize) {
	if size.capacity > 0 && size.total > size.capacity {
		return
	}
	if w.accepted >= size.total {
		w.accepted = 0
	}
	w.ceiling = max(w.accepted, size.total*2/3)
}

// room leaves a quarter of the window for the answer, and for the estimate's error.
func (w *window) room(size requestSize) int {
	capacity, fixed := size.capacity, size.total-size.loose
	if w.ceiling > 0 && (capacity == 0 || w.ceiling < capacity) {
		capacity = w.ceiling
	}
	if capacity == 0 {
		return size.total
	}
	return max(capacity*3/4-fixed, (capacity-fixed)/2, leastRoom)
}

func (c *Conversation) measure() (requestSize, error) {
	measured, err := rssrun.Main.Measure()
	thread := measured.Bytes - measured.FixedBytes
	fixed := c.fixedBytes()
	if measured.FixedBytes > 0 { // the host keeps back tools that are denied, or loaded on demand
		fixed = min(fixed, measured.FixedBytes)
	}
	size := requestSize{
		total:    thread + fixed,
		loose:    thread - c.pinnedBytes,
		capacity: min(max(measured.Window*measured.Bytes/max(measured.Tokens, 1), measured.Window), measured.Window*bytesAToken),
	}
	size.room = c.window.room(size)
	return size, err
}

// fixedBytes sizes the system prompt and the tools, which the host knows only once they have been sent.
func (c *Conversation) fixedBytes() int {
	total := len(c.Options.System)
	add := func(tool rssrun.Tool) { total += len(tool.Name) + len(tool.Description) + len(tool.Schema) + framing }
	for _, tool := range c.run.Tools {
		if c.Options.Tools == nil || slices.Contains(c.Options.Tools, tool.Name) {
			add(tool)
		}
	}
	for _, tool := range c.Options.Define {
		add(tool)
	}
	return total
}

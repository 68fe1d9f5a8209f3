package responses

import (
	"cmp"
	"slices"
	"strings"

	wire "github.com/sashabaranov/go-openai"

	"github.com/rssrun/rssrun/provider/internal/exchange"
	"github.com/rssrun/rssrun/provider/internal/surrogate"
)

// The breaks between the messages of one answer, and between the parts of a summary.
const messageGap, summaryGap = "\n\n", "\n\n"

// A draft is an output item that may still be arriving. The server tells of it
// up to three times: in pieces, whole when it is done, and in the final
// response. Any of these may be missing, and the later one wins.
type draft struct {
	item
	whole   string // the text, once the server has stated all of it
	pieces  strings.Builder
	joiner  surrogate.Joiner
	section int
	done    bool
	refused bool
}

func (d *draft) text() string { return cmp.Or(d.whole, d.pieces.String()) }

func (d *draft) size() int { return max(len(d.source), len(d.whole), d.pieces.Len()) }

func (d *draft) cutShort() bool { return d.Status == wire.ResponseStatusIncomplete }

// drafts are the items of one answer. By the specification an event names its
// item by index and by id, but servers leave out either, or let it drift.
type drafts struct {
	list    []*draft
	byID    map[itemHead]*draft
	byIndex map[int]*draft
	size    int
}

// draftFor returns the draft that an event is about, starting one if need be.
func (ds *drafts) draftFor(index *int, head itemHead, announced bool) *draft {
	if ds.byID == nil {
		ds.byID, ds.byIndex = map[itemHead]*draft{}, map[int]*draft{}
	}
	d := ds.find(index, head)
	if d == nil || announced && (d.done || d.source != nil) {
		d = ds.start(head)
		for _, id := range []string{head.CallID, head.ID} {
			ds.byID[itemHead{Type: head.Type, ID: id}] = d
			ds.size += len(id)
		}
		if index != nil {
			ds.byIndex[*index] = d
		}
	}
	return d
}

func (ds *drafts) start(head itemHead) *draft {
	d := &draft{item: item{itemHead: head}}
	ds.list = append(ds.list, d)
	ds.size += exchange.ItemOverhead
	return d
}

func (ds *drafts) find(index *int, head itemHead) *draft {
	var placed *draft
	if index != nil {
		placed = ds.byIndex[*index]
	} else if len(ds.list) > 0 {
		placed = ds.list[len(ds.list)-1]
	}
	known := ds.named(head)
	switch {
	case known != nil && (!known.done || known == placed && known.CallID == cmp.Or(head.CallID, known.CallID)):
		// Where two open items share an id, the index tells them apart.
		if index != nil && placed != nil && !placed.done && placed.ID == known.ID && placed.Type == known.Type {
			return placed
		}
		return known
	case placed != nil && placed.Type == head.Type && !placed.done:
		return placed
	}
	return nil
}

func (ds *drafts) named(head itemHead) *draft {
	for _, id := range []string{head.CallID, head.ID} {
		if d := ds.byID[itemHead{Type: head.Type, ID: id}]; d != nil && id != "" {
			return d
		}
	}
	return nil
}

// match returns a draft for each item of the final response: the one with its
// id, or else the next of its type, as some servers make up new ids at the end.
func (ds *drafts) match(output []item) []*draft {
	matched, taken := make([]*draft, len(output)), map[*draft]bool{}
	for i := range output {
		if d := ds.named(output[i].itemHead); d != nil && !taken[d] {
			matched[i], taken[d] = d, true
		}
	}
	free := map[string][]*draft{}
	for _, d := range ds.list {
		if !taken[d] {
			free[d.Type] = append(free[d.Type], d)
		}
	}
	for i, final := range output {
		if queue := free[final.Type]; matched[i] == nil && len(queue) > 0 {
			matched[i], free[final.Type] = queue[0], queue[1:]
		} else if matched[i] == nil {
			matched[i] = ds.start(final.itemHead)
		}
	}
	if len(matched) == len(ds.list) {
		ds.list = slices.Clone(matched) // the order in which they must go back
	}
	return matched
}

// extend adds a piece of d's text, and returns what is new.
func (ds *drafts) extend(d *draft, section int, piece surrogate.Piece) string {
	text := d.joiner.Add(piece)
	if section > d.section && d.pieces.Len() > 0 {
		text = summaryGap + text
	}
	d.section = section
	if !d.done {
		d.whole = "" // it was only a beginning, or one block of several
	}
	ds.resize(d, func() { d.pieces.WriteString(text) })
	return text
}

// catchUp takes a statement of d's text, and returns what no piece had brought.
func (ds *drafts) catchUp(d *draft, whole string) string {
	rest, continues := strings.CutPrefix(whole, d.pieces.String())
	if !continues {
		rest = ""
	}
	ds.resize(d, func() {
		d.pieces.WriteString(rest)
		// A message's text is also stated block by block.
		if whole != "" && (d.done || d.Type != messageItem) {
			d.whole = whole
		}
	})
	return rest
}

// update takes a newer form of d's item, and returns the text that is new.
func (ds *drafts) update(d *draft, newer item, done bool) string {
	text := newer.text()
	d.refused = d.refused || slices.ContainsFunc(newer.Content, func(block block) bool { return block.Refusal != "" })
	// The final response may leave out the encrypted reasoning.
	if !d.done || d.EncryptedContent == "" {
		newer.ID, newer.CallID = cmp.Or(newer.ID, d.ID), cmp.Or(newer.CallID, d.CallID)
		newer.Name, newer.Phase = cmp.Or(newer.Name, d.Name), cmp.Or(newer.Phase, d.Phase)
		ds.resize(d, func() { d.item = newer })
	}
	if d.done = done; !done {
		if d.Type == functionCallItem {
			d.whole = text
		}
		return ""
	}
	return ds.catchUp(d, text)
}

func (ds *drafts) resize(d *draft, change func()) {
	before := d.size()
	change()
	ds.size += d.size() - before
}

func (ds *drafts) allDone() bool {
	return len(ds.list) > 0 && !slices.ContainsFunc(ds.list, func(d *draft) bool { return !d.done })
}

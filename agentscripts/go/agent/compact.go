package agent

import (
	"slices"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const (
	recapHeading   = "[The earlier conversation was compacted. Carry on from here.]\n"
	summaryHeading = "\nSummary:\n"
	leastSummary   = 128
	mostSummary    = 12 << 10
)

// shrink brings the thread well under its room, so that compactions, which
// each cost the prompt cache, stay rare. It tries the cheapest means first.
func (c *Conversation) shrink(size requestSize) (requestSize, error) {
	all, err := c.outline()
	if err != nil {
		return size, err
	}
	c.compactions++
	if dropped, err := c.dropMedia(all, size.room); err != nil {
		return size, err
	} else if dropped {
		if all, err = c.outline(); err != nil {
			return size, err
		} else if c.looseBytes(all) <= size.room*2/3 {
			return c.measure()
		}
	}
	cut, err := c.keepRecent(all, size.room)
	if err != nil {
		return size, err
	}
	old, recent := all[:cut], c.looseBytes(all[cut:])
	allowed := max(size.room/2-recent, size.room/4)
	if c.looseBytes(old) > allowed {
		// What the recap repeats is no gain, and a model call for a small gain would be made every turn.
		if pruned := old.pruned(); c.looseBytes(pruned) <= allowed+len(c.recap()) {
			err = pruned.rewrite()
		} else {
			summary, _ := c.summarise(old, size) // the run must go on without one
			err = c.replace(old, summary, size.room)
		}
	}
	if err != nil {
		return size, err
	}
	return c.measure()
}

// Compact summarises all but the last answer, needed or not, and reports whether
// that made the thread shorter. If the model gives no summary, nothing changes.
func (c *Conversation) Compact() (bool, error) {
	before, err := c.measure()
	if err != nil {
		return false, err
	}
	all, err := rssrun.Main.Outline()
	if err != nil {
		return false, err
	}
	cut := history(all).lastAnswer()
	if c.looseBytes(all[cut:]) > before.room/4 {
		cut = len(all)
	}
	old := history(all[:cut])
	if c.summaryBytes(old, before.room) < leastSummary {
		return false, nil
	}
	summary, err := c.summarise(old, before)
	if err != nil {
		return false, err
	}
	c.compactions++
	return true, c.replace(old, summary, before.room)
}

// AskedToCompact reports whether the run is only to compact the conversation that it continues, as for chat's /compact.
func (c *Conversation) AskedToCompact() bool {
	return c.run.Prompt == "" && c.run.Input.Get("command").String() == "compact"
}

// CompactAndFinish is the whole of such a run.
func (c *Conversation) CompactAndFinish() error {
	switch shrunk, err := c.Compact(); {
	case err != nil:
		return err
	case shrunk:
		return rssrun.Finish("The conversation was compacted.", "")
	default:
		return rssrun.Finish("The conversation is too short to compact.", "")
	}
}

func (c *Conversation) looseBytes(h history) int { return h.without(c.pinned).bytes() }

// keepRecent returns where the rounds that stay begin. The last one has results
// that the model has yet to see, so it stays if cutting those can make it fit.
func (c *Conversation) keepRecent(all history, room int) (cut int, err error) {
	cut = all.lastAnswer()
	last := all[cut:]
	if c.looseBytes(last) > room*3/4 {
		if c.looseBytes(last.pruned()) > room/2 {
			return cut + len(last.rounds()[0]), nil
		}
		return cut, trimResults(last, room*5/8-c.looseBytes(last.pruned()))
	}
	kept := c.looseBytes(last)
	for _, round := range slices.Backward(all[:cut].rounds()) {
		if kept += c.looseBytes(round); kept > room/4 {
			break
		}
		cut = round[0].Index
	}
	return cut, nil
}

// trimResults shares spare bytes among a round's long results. What is cut stays in an artifact.
func trimResults(round history, spare int) error {
	var long []*rssrun.Message
	for i := range round {
		if prunable(round[i]) {
			long = append(long, &round[i])
		}
	}
	slices.SortStableFunc(long, func(a, b *rssrun.Message) int { return a.Bytes - b.Bytes })
	for i, result := range long {
		if share := spare / (len(long) - i); result.Bytes > max(share, shortOutput) {
			whole, err := read(result.Index)
			if err != nil {
				return err
			}
			note := "\n[Cut to fit the context window: ask for less at a time.]"
			if artifact, err := rssrun.PutArtifact(whole.Text); err == nil {
				note = "\n[Cut to fit the context window. Search " + artifact + ", or read a few lines at a time.]"
			}
			result.Text = clip(whole.Text, share-len(note)) + note
			result.Bytes = len(result.Text)
		}
		spare -= result.Bytes
	}
	return round.rewrite()
}

// replace swaps the start of the thread for its pinned messages and a recap.
func (c *Conversation) replace(old history, summary string, room int) (err error) {
	limit := c.summaryBytes(old, room)
	if summary == "" {
		if summary, err = excerpts(old.without(c.pinned), limit); err != nil {
			return err
		}
	}
	var head []rssrun.Message
	for _, index := range c.pinned {
		if index < len(old) {
			head = append(head, rssrun.Keep(index))
		}
	}
	head = append(head, rssrun.User(c.recap()+clip(summary, limit)))
	for i, index := range c.pinned {
		if c.pinned[i] = i; index >= len(old) {
			c.pinned[i] = index - len(old) + len(head)
		}
	}
	return rssrun.Main.Splice(0, len(old), head...)
}

// summaryBytes is the longest summary that still shrinks the thread.
func (c *Conversation) summaryBytes(old history, room int) int {
	return min(room/6, mostSummary, (c.looseBytes(old)-len(c.recap())-framing)*2/3)
}

func (c *Conversation) recap() string {
	text := recapHeading
	for _, part := range c.Recaps {
		text += part()
	}
	return text + summaryHeading
}

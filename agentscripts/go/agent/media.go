package agent

import (
	"slices"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const (
	droppedMedia  = "\n[No longer shown, to save room. Read the artifact to see it again.]"
	oversizeMedia = "\n[Not shown: it does not fit the context window. Ask for less at a time, or extract a part with a command.]"
)

// dropMedia leaves only the descriptions of images and PDFs, oldest first, until the thread is
// well under its room. It reports whether it dropped any. What the model has yet to see
// goes only if it cannot fit, and what came with a new prompt stays.
func (c *Conversation) dropMedia(all history, room int) (dropped bool, err error) {
	all = slices.Clone(all)
	answer := all.lastAnswer()
	excess, recentExcess := c.looseBytes(all)-room/2, c.looseBytes(all[answer:])-room*3/4
	for i, message := range all {
		pinned := slices.Contains(c.pinned, i)
		seen := i < answer && (answer < len(all) || !pinned)
		if message.MediaBytes == 0 || seen && excess <= 0 || !seen && (pinned || recentExcess <= 0) {
			continue
		}
		whole, err := read(i)
		if err != nil {
			return false, err
		}
		if all[i].Text = whole.Text + droppedMedia; !seen {
			all[i].Text, recentExcess = whole.Text+oversizeMedia, recentExcess-message.MediaBytes
		}
		if dropped = true; !pinned {
			excess -= message.MediaBytes
		}
	}
	return dropped, all.rewrite()
}

// outline also weighs the pinned messages, since a prompt's text does not tell of its attachments.
func (c *Conversation) outline() (history, error) {
	all, err := rssrun.Main.Outline()
	if err == nil {
		c.pinnedBytes = history(all).bytes() - c.looseBytes(all)
	}
	return all, err
}

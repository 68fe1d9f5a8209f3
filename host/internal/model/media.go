package model

import (
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

const crowdedOut = "one request cannot hold so many images and PDFs"

// An exhibit is an image or a PDF at its place in a conversation.
type exhibit struct {
	provider.Part
	message  int
	turn     int    // how many answers come before it
	obstacle string // why it is only described, if it is
}

// exhibits decides which of a conversation's images and PDFs a model is shown.
func (c *call) exhibits(model string, messages []*provider.Message) (all []*exhibit) {
	if c.Log.State.Threads[c.thread].MediaBytes == 0 {
		return nil
	}
	turn := 0
	for i, message := range messages {
		if message.Role == provider.Assistant {
			turn++
			continue
		}
		for j := range message.Parts {
			if part := &message.Parts[j]; part.Media != nil {
				all = append(all, &exhibit{*part, i, turn, c.sightOf(model).obstacle(*part)})
			}
		}
	}
	if len(all) > 0 {
		crowdOut(all, c.sightOf(model).most)
	}
	return all
}

// crowdOut holds a request to what servers take, at the cost of the oldest. Earlier turns
// give way down to half of a limit, so that the prompt cache is not lost with every new image.
func crowdOut(all []*exhibit, most int) {
	var shown []*exhibit
	var bytes, pages int
	over := func(divisor int) bool {
		return len(shown) > most/divisor || bytes > media.MaxPDFBytes/divisor || pages > media.MaxPDFPages/divisor
	}
	for _, next := range all {
		if next.obstacle != "" {
			continue
		}
		shown, bytes, pages = append(shown, next), bytes+next.Media.Size, pages+next.Media.Pages
		for full := over(1); over(1) || full && over(2) && shown[0].turn < next.turn; shown = shown[1:] {
			shown[0].obstacle, bytes, pages = crowdedOut, bytes-shown[0].Media.Size, pages-shown[0].Media.Pages
		}
	}
}

// unseenTokens is the part of a conversation's size that is not sent to this model.
func (c *call) unseenTokens(model string, messages []*provider.Message) (total int) {
	for _, e := range c.exhibits(model, messages) {
		if e.obstacle != "" {
			total += e.Media.Tokens()
		}
	}
	return total
}

// A shownMessage is a message as it was last sent. It is kept so that it is loaded and encoded once.
type shownMessage struct {
	*provider.Message
	obstacles string
}

// withMedia returns a request in which each image and PDF has its data, or has become words.
// It also returns those that are sent, and warns of any new one that is not.
func (c *call) withMedia(request *provider.Request) (_ *provider.Request, sent []provider.Part, warnings []string) {
	all := c.exhibits(request.Model, request.Messages)
	before := c.Caller.shown
	if c.Caller.shown = nil; len(all) == 0 {
		return request, nil, nil
	}
	loaded := *request
	loaded.Messages, c.Caller.shown = slices.Clone(request.Messages), map[*provider.Message]shownMessage{}
	lastAnswer := -1
	for i, message := range request.Messages {
		if message.Role == provider.Assistant {
			lastAnswer = i
		}
	}
	for len(all) > 0 {
		at, count, obstacles := all[0].message, 0, ""
		for ; count < len(all) && all[count].message == at; count++ {
			obstacles += all[count].obstacle + "\n"
		}
		original, own := request.Messages[at], all[:count]
		shown, known := before[original]
		if !known || shown.obstacles != obstacles {
			shown = shownMessage{c.load(original, own), obstacles}
		}
		c.Caller.shown[original], loaded.Messages[at], all = shown, shown.Message, all[count:]
		for _, part := range shown.Parts {
			if part.Media != nil {
				sent = append(sent, part)
			}
		}
		for _, e := range own {
			if e.obstacle != "" && (at > lastAnswer || strings.HasPrefix(e.obstacle, unreadable)) {
				warnings = append(warnings, notShownWarning(request.Model, e.Part, e.obstacle))
			}
		}
	}
	return &loaded, sent, warnings
}

const unreadable = "its stored copy cannot be read: "

// load makes the message that is sent. One that is left with only words gets them as one text, which every server takes.
func (c *Caller) load(original *provider.Message, own []*exhibit) *provider.Message {
	parts, onlyWords := slices.Clone(original.Parts), true
	for i, part := range parts {
		if part.Media == nil {
			continue
		}
		e, content := own[0], *part.Media
		if own = own[1:]; e.obstacle == "" {
			var err error
			if content.Data, err = mediastore.Load(c.Artifacts, part.Media); err == nil {
				parts[i].Media, onlyWords = &content, false
				continue
			}
			e.obstacle = unreadable + err.Error()
		}
		parts[i] = provider.Part{Kind: provider.Text, Text: part.Text + "\nIt is not shown: " + e.obstacle + "."}
	}
	if onlyWords {
		for _, part := range parts[1:] {
			parts[0].Text += "\n" + part.Text
		}
		parts = parts[:1]
	}
	return &provider.Message{Role: original.Role, Parts: parts}
}

package model

import (
	"slices"

	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/provider"
)

// galleryOf returns the gallery of a conversation for a model, or nil if that has no images or PDFs.
// The last one is kept, since the next request mostly only adds to its messages.
func (c *call) galleryOf(model string, messages []*provider.Message) *gallery {
	if c.Log.State.Threads[c.thread].MediaBytes == 0 {
		return nil
	}
	if sight := c.sightOf(model); c.gallery == nil || c.gallery.sight != sight || !c.gallery.begins(messages) {
		c.gallery = newGallery(sight)
	}
	c.gallery.extend(messages)
	return c.gallery
}

// unseenTokens is the part of a conversation's size that is not sent to this model.
func (c *call) unseenTokens(model string, messages []*provider.Message) int {
	if g := c.galleryOf(model, messages); g != nil {
		return g.unseenTokens
	}
	return 0
}

// A shownMessage is a message as it was last sent. It is kept so that it is loaded and encoded once.
type shownMessage struct {
	*provider.Message
	obstacles string
}

// withMedia returns a request in which each image and PDF has its data, or has become words.
// It also returns those that are sent, and warns of any new one that is not.
func (c *call) withMedia(request *provider.Request) (_ *provider.Request, sent []provider.Part, warnings []string) {
	g := c.galleryOf(request.Model, request.Messages)
	if g == nil {
		c.gallery, c.Caller.shown = nil, nil
		return request, nil, nil
	}
	warn := func(all []*exhibit) {
		for _, e := range all {
			if e.obstacle != "" {
				warnings = append(warnings, notShownWarning(request.Model, e.Part, e.obstacle))
			}
		}
	}
	before := c.Caller.shown
	if g.sent == nil { // forget the messages that the conversation no longer has
		c.Caller.shown = map[*provider.Message]shownMessage{}
	}
	loaded := *request
	loaded.Messages = g.render(func(original *provider.Message, own []*exhibit) *provider.Message {
		obstacles := ""
		for _, e := range own {
			obstacles += e.obstacle + "\n"
		}
		shown, known := before[original]
		if !known || shown.obstacles != obstacles {
			message, unreadable := c.load(original, own)
			shown = shownMessage{message, obstacles}
			warn(unreadable)
		}
		c.Caller.shown[original] = shown
		return shown.Message
	})
	warn(g.unanswered())
	return &loaded, g.sentMedia(), warnings
}

// load makes the message that is sent. One that is left with only words gets them as one text, which every server takes.
func (c *Caller) load(original *provider.Message, own []*exhibit) (_ *provider.Message, unreadable []*exhibit) {
	parts, onlyWords := slices.Clone(original.Parts), true
	for i, part := range parts {
		if part.Media == nil {
			continue
		}
		obstacle, content := own[0].obstacle, *part.Media
		if own = own[1:]; obstacle == "" {
			var err error
			if content.Data, err = mediastore.Load(c.Artifacts, part.Media); err == nil {
				parts[i].Media, onlyWords = &content, false
				continue
			}
			obstacle = "its stored copy cannot be read: " + err.Error()
			unreadable = append(unreadable, &exhibit{Part: part, obstacle: obstacle})
		}
		parts[i] = provider.Part{Kind: provider.Text, Text: part.Text + "\nIt is not shown: " + obstacle + "."}
	}
	if onlyWords {
		for _, part := range parts[1:] {
			parts[0].Text += "\n" + part.Text
		}
		parts = parts[:1]
	}
	return &provider.Message{Role: original.Role, Parts: parts}, unreadable
}

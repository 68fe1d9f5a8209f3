package model

import (
	"slices"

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

// A gallery decides which of a conversation's images and PDFs a model is shown. It reads each message once.
type gallery struct {
	sight    *sight
	messages []*provider.Message
	answers  int
	answered int                // how many messages there are up to the last answer
	exhibits map[int][]*exhibit // by message

	shown        []*exhibit // oldest first
	bytes, pages int        // of those
	unseenTokens int        // of the others

	sent    []*provider.Message // as render last returned them
	changed []int               // the messages that it has yet to make anew
}

func newGallery(s *sight) *gallery { return &gallery{sight: s, exhibits: map[int][]*exhibit{}} }

// begins reports whether messages begin with those that the gallery has.
func (g *gallery) begins(messages []*provider.Message) bool {
	return len(g.messages) <= len(messages) && slices.Equal(g.messages, messages[:len(g.messages)])
}

// extend takes in a conversation that has grown at its end.
func (g *gallery) extend(messages []*provider.Message) {
	for at := len(g.messages); at < len(messages); at++ {
		if messages[at].Role == provider.Assistant {
			g.answers, g.answered = g.answers+1, at+1
			continue
		}
		for _, part := range messages[at].Parts {
			if part.Media != nil {
				g.add(&exhibit{part, at, g.answers, g.sight.obstacle(part)})
			}
		}
	}
	g.messages = messages
}

// add holds a request to what servers take, at the cost of the oldest. Earlier turns give
// way down to half of a limit, so that the prompt cache is not lost with every new image.
func (g *gallery) add(next *exhibit) {
	g.exhibits[next.message], g.changed = append(g.exhibits[next.message], next), append(g.changed, next.message)
	if next.obstacle != "" {
		g.unseenTokens += next.Media.Tokens()
		return
	}
	over := func(divisor int) bool {
		return len(g.shown) > g.sight.most/divisor || g.bytes > media.MaxPDFBytes/divisor || g.pages > media.MaxPDFPages/divisor
	}
	g.shown, g.bytes, g.pages = append(g.shown, next), g.bytes+next.Media.Size, g.pages+next.Media.Pages
	for full := over(1); over(1) || full && over(2) && g.shown[0].turn < next.turn; g.shown = g.shown[1:] {
		oldest := g.shown[0]
		oldest.obstacle, g.changed = crowdedOut, append(g.changed, oldest.message)
		g.bytes, g.pages, g.unseenTokens = g.bytes-oldest.Media.Size, g.pages-oldest.Media.Pages, g.unseenTokens+oldest.Media.Tokens()
	}
}

// render returns the messages to send. For each whose exhibits are new or have changed, load makes the one that takes its place.
func (g *gallery) render(load func(original *provider.Message, own []*exhibit) *provider.Message) []*provider.Message {
	slices.Sort(g.changed)
	if len(g.changed) > 0 && g.changed[0] < len(g.sent) {
		g.sent = slices.Clone(g.sent) // a provider may still have an earlier request
	}
	g.sent = append(g.sent, g.messages[len(g.sent):]...)
	for _, at := range slices.Compact(g.changed) {
		g.sent[at] = load(g.messages[at], g.exhibits[at])
	}
	g.changed = nil
	return slices.Clip(g.sent)
}

// sentMedia returns the images and PDFs in what render returned.
func (g *gallery) sentMedia() (parts []provider.Part) {
	for i, e := range g.shown {
		if i > 0 && e.message == g.shown[i-1].message {
			continue
		}
		for _, part := range g.sent[e.message].Parts {
			if part.Media != nil {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// unanswered returns the exhibits that came after the last answer.
func (g *gallery) unanswered() (all []*exhibit) {
	for at := g.answered; at < len(g.messages); at++ {
		all = append(all, g.exhibits[at]...)
	}
	return all
}

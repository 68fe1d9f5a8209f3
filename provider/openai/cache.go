package openai

import (
	"encoding/json"
	"slices"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/openaiapi"
	"github.com/rssrun/rssrun/provider/internal/payload"
)

// cacheBreakpoints returns the places where the last two user turns end. The
// later one writes to the cache, and the earlier reads what the last request wrote.
func cacheBreakpoints(messages []*provider.Message) (places []int) {
	for at := len(messages) - 1; at >= 0 && len(places) < 2; at-- {
		if messages[at].Role != provider.Assistant && (at == len(messages)-1 || messages[at+1].Role == provider.Assistant) {
			places = append([]int{at}, places...)
		}
	}
	return places
}

// encode returns m's JSON, with a cache breakpoint after it if one is wanted.
func (m sentMessage) encode(breakpoint bool) []byte {
	if breakpoint {
		blocks, isList := m.Content.([]any)
		if text, _ := m.Content.(string); !isList {
			blocks = []any{payload.TextBlock{Type: "text", Text: text}}
		}
		for i, block := range slices.Backward(blocks) { // gateways take one only on text
			if last, isText := block.(payload.TextBlock); isText {
				last.CacheControl = json.RawMessage(openaiapi.CacheControl)
				blocks[i] = last
				break
			}
		}
		m.Content = blocks
	}
	return payload.MustMarshal(m)
}

package openai

import (
	"encoding/json"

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

type cachedText struct {
	Type         string          `json:"type"`
	Text         any             `json:"text"`
	CacheControl json.RawMessage `json:"cache_control"`
}

// encode returns m's JSON, with a cache breakpoint after it if one is wanted.
func (m sentMessage) encode(breakpoint bool) []byte {
	if breakpoint {
		m.Content = []cachedText{{Type: "text", Text: m.Content, CacheControl: json.RawMessage(openaiapi.CacheControl)}}
	}
	return payload.MustMarshal(m)
}

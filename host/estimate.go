package host

import (
	"cmp"

	"github.com/rssrun/rssrun/provider"
)

const (
	bytesAToken  = 4
	framingBytes = 32 // what a protocol adds to each message
)

// A gauge ties a request's size to the tokens that the server counted for it.
// The last one on main corrects the estimates that follow.
type gauge struct {
	Bytes  int `json:"bytes"`
	Tokens int `json:"tokens"` // 0 if the server sent no count
	// Fixed is the part of Bytes that is not the thread: the system prompt and the tools.
	Fixed int `json:"fixed"`
}

func measure(request *provider.Request, t *thread) gauge {
	fixed := len(request.System)
	for _, offered := range request.Tools {
		fixed += len(offered.Name) + len(offered.Description) + len(offered.Schema) + framingBytes
	}
	return gauge{Bytes: fixed + t.bytes, Fixed: fixed}
}

func threadBytes(messages []*provider.Message) (total int) {
	for _, message := range messages {
		total += size(message) + framingBytes
	}
	return total
}

// billed estimates the input tokens that the server will count for a request of this size.
func (g gauge) billed(bytes int) int {
	if g.Tokens == 0 {
		return bytes/bytesAToken + 1
	}
	ratio := min(max(float64(g.Tokens)/float64(g.Bytes), 0.2), 1)
	return max(g.Tokens+int(float64(bytes-g.Bytes)*ratio), 1)
}

// filled estimates how much of the window it takes. A count that no tokenizer
// could give, as from a server that leaves cached input out, is no guide to that.
func (g gauge) filled(bytes int) int {
	if g.Tokens*2*bytesAToken < g.Bytes {
		g = gauge{}
	}
	return g.billed(bytes)
}

// droppedFront returns the window of a server that silently cut the request to
// fit, or 0. The sign is a count at a round size, far below the estimate or
// unmoved by a longer request.
func (g gauge) droppedFront(before gauge) int {
	for window := 2048; window <= 128<<10; window *= 2 {
		near := func(tokens int) bool { return tokens <= window && tokens >= window-window/50 }
		estimate := g.Bytes / bytesAToken
		stuck := near(before.Tokens) && g.Bytes-before.Bytes > window/4 && estimate > window
		if near(g.Tokens) && (stuck || estimate > 2*window) {
			return window
		}
	}
	return 0
}

// window is the model's window as far as it is known, or 0.
func (s *state) window() int {
	given := s.settings.ContextWindow
	if given > 0 && s.learntWindow > 0 {
		return min(given, s.learntWindow)
	}
	return cmp.Or(given, s.learntWindow, s.settings.listedWindow())
}

// usageOf prices an answer, and falls back on an estimate when the server counted nothing.
func (s *state) usageOf(model string, sent gauge, response *provider.Response) provider.Usage {
	const most = 1 << 40 // whatever a server claims, sums cannot overflow or shrink a budget
	usage := response.Usage
	for _, count := range []*int{&usage.InputTokens, &usage.OutputTokens, &usage.CachedTokens, &usage.CacheWriteTokens, &usage.ReasoningTokens} {
		*count = min(max(*count, 0), most)
	}
	if usage.Total() == 0 {
		usage = provider.Usage{InputTokens: s.gauge.billed(sent.Bytes), OutputTokens: size(response.Message)/bytesAToken + 1, Estimated: true}
	}
	price, _ := s.settings.price(model)
	usage.Cost = price.Of(usage)
	return usage
}

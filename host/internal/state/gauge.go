package state

import "github.com/rssrun/rssrun/provider"

const (
	// BytesPerToken is the guess until a server has counted.
	BytesPerToken = 4
	framingBytes  = 32 // what a protocol adds to each message
)

// A Gauge ties a request's size to the tokens that the server counted for it.
// The last one on main corrects the estimates that follow.
type Gauge struct {
	Bytes  int `json:"bytes"`
	Tokens int `json:"tokens"` // 0 if the server sent no count
	// Fixed is the part of Bytes that is not the thread: the system prompt and the tools.
	Fixed int `json:"fixed"`
	// Media is the part of Bytes that stands for images and PDFs.
	Media int `json:"media,omitempty"`
	// Window is the one that the server stated, if it did.
	Window int `json:"window,omitempty"`
	// Uncounted is how many tokens the count is short of the fewest that the request can have had.
	Uncounted int `json:"uncounted,omitempty"`
	// CountsCache says that the server has been seen to count input that it had read before.
	CountsCache bool `json:"counts_cache,omitempty"`
}

// Measure sizes a request whose messages are the thread's.
func Measure(request *provider.Request, t *Thread) Gauge {
	fixed := len(request.System)
	for _, offered := range request.Tools {
		fixed += len(offered.Name) + len(offered.Description) + len(offered.Schema) + framingBytes
	}
	return Gauge{Bytes: fixed + t.Bytes, Fixed: fixed, Media: t.MediaBytes}
}

// Less takes out images and PDFs that were not sent, given in tokens.
func (g Gauge) Less(mediaTokens int) Gauge {
	g.Bytes, g.Media = g.Bytes-mediaTokens*BytesPerToken, g.Media-mediaTokens*BytesPerToken
	return g
}

func threadBytes(messages []*provider.Message) (total int) {
	for _, message := range messages {
		total += Size(message) + framingBytes
	}
	return total
}

// Billed estimates the input tokens that the server will count for a request of this size.
func (g Gauge) Billed(bytes int) int {
	if g.Tokens == 0 {
		return bytes/BytesPerToken + 1
	}
	ratio := min(max(float64(g.Tokens)/float64(g.Bytes), 0.2), 1)
	return max(g.Tokens+int(float64(bytes-g.Bytes)*ratio), 1)
}

// Filled estimates how much of the window it takes. A count that no tokenizer
// could give, as from a server that leaves cached input out, is no guide to that.
func (g Gauge) Filled(bytes int) int {
	if g.Tokens*2*BytesPerToken < g.Bytes {
		g = Gauge{}
	}
	return g.Billed(bytes)
}

// DroppedFront returns the window of a server that silently cut the request to
// fit, or 0. The sign is a count at a round size, far below the estimate or
// unmoved by a longer request.
func (g Gauge) DroppedFront(before Gauge) int {
	g.Bytes, before.Bytes = g.Bytes-g.Media, before.Bytes-before.Media // a server may count those at a tenth of the estimate
	for window := 2048; window <= 128<<10; window *= 2 {
		near := func(tokens int) bool { return tokens <= window && tokens >= window-window/50 }
		estimate := g.Bytes / BytesPerToken
		stuck := near(before.Tokens) && g.Bytes-before.Bytes > window/4 && estimate > window
		if near(g.Tokens) && (stuck || estimate > 2*window) {
			return window
		}
	}
	return 0
}

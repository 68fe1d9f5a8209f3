package exchange

import (
	"encoding/json"

	"github.com/rssrun/rssrun/provider"
)

// ItemOverhead is what a call or a block counts towards the size limit besides
// its text, so that a flood of empty ones reaches the limit too.
const ItemOverhead = 1 << 10

// CheckSize refuses an answer that has grown past the size limit.
func (c *Client) CheckSize(bytes int) error {
	if bytes > maxAnswerBytes {
		return c.answerTooLarge()
	}
	return nil
}

func (c *Client) answerTooLarge() error {
	return c.Errorf(provider.TooLarge, "the model's answer is over the limit of %d MiB; cap its output tokens", maxAnswerBytes>>20)
}

// Malformed is the failure for an answer that cannot be read.
func (c *Client) Malformed(cause error) error {
	return c.Errorf(provider.Protocol, "%s sent a cut or malformed answer: %v", c.Address(), cause)
}

// Unfinished is the failure for a stream that closes without a whole answer.
func (c *Client) Unfinished() error {
	return c.Errorf(provider.Protocol, "the stream from %s ended before the answer did", c.Address())
}

// NoAnswer is the failure for plain JSON that is something other than an answer.
func (c *Client) NoAnswer(body []byte) error {
	failure := c.Failure(body)
	failure.Message = c.Address() + " sent no answer, but: " + failure.Message
	return failure
}

// Present reports whether a field came with a value that says something.
func Present(field json.RawMessage) bool {
	switch string(field) {
	case "", "null", "false", `""`, "{}":
		return false
	}
	return true
}

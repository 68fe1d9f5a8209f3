package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

// besideTimeout is short, since a finished answer waits meanwhile.
const besideTimeout = 2 * time.Second

// ErrNotOffered means that asking again would not help.
var ErrNotOffered = errors.New("the server does not offer that")

// GetBeside decodes the JSON at a path of the server's own API, which has the same root as the /v1 that c posts to.
func (c *Client) GetBeside(ctx context.Context, path string, into any) error {
	at := strings.LastIndex(c.url.Path, "/v1/")
	if at < 0 {
		return ErrNotOffered
	}
	address := *c.url
	address.Path, address.RawPath = address.Path[:at]+path, ""
	ctx, cancel := context.WithTimeout(ctx, besideTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header, request.Host = c.header.Clone(), c.header.Get("Host")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices && response.StatusCode <= http.StatusMethodNotAllowed {
		return ErrNotOffered
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(into)
}

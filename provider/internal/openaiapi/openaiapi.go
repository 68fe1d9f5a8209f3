// Package openaiapi says how OpenAI, Azure and their imitators are addressed and
// how they count tokens, which Chat Completions and Responses have in common.
package openaiapi

import (
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = "https://api.openai.com/v1"

// The paths of the two protocols, below a base URL.
const (
	ChatPath      = "/chat/completions"
	ResponsesPath = "/responses"
)

// Connect returns a client for one path of the API. The base URL may end in
// either path. It does not touch the network.
func Connect(endpoint provider.Endpoint, path string) (*exchange.Client, error) {
	protocol := exchange.Protocol{DefaultBaseURL: DefaultBaseURL, KeyVariable: "OPENAI_API_KEY", Path: path, KeyHeader: "Authorization", KeyPrefix: "Bearer "}
	if base, err := url.Parse(strings.TrimSpace(endpoint.BaseURL)); err == nil && base.Host != "" {
		exact := strings.HasSuffix(strings.TrimRight(base.Path, "/"), path)
		editPath(base, func(written string) string {
			return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(written, "/"), ChatPath), ResponsesPath)
		})
		if speaksAzure(base) {
			if err := addressAzure(base, path, exact); err != nil {
				return nil, err
			}
			// Azure takes only an Entra ID token, which is a JWT, as a bearer.
			if strings.Count(endpoint.APIKey, ".") != 2 {
				protocol.KeyHeader, protocol.KeyPrefix = "Api-Key", ""
			}
		}
		endpoint.BaseURL = base.String()
	}
	return exchange.New(endpoint, protocol)
}

func editPath(address *url.URL, edit func(string) string) {
	address.Path, address.RawPath = edit(address.Path), edit(address.RawPath)
}

// CacheControl asks a gateway to cache the prompt up to where it stands.
const CacheControl = `{"type":"ephemeral"}`

// CachesOnRequest reports whether a model caches a prompt only when it is asked to.
func CachesOnRequest(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

// Package openaiapi says how OpenAI, Azure and their imitators are addressed and
// how they count tokens, which Chat Completions and Responses have in common.
package openaiapi

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/internal/exchange"
)

// DefaultBaseURL serves an endpoint that names none.
const DefaultBaseURL = "https://api.openai.com/v1"

// Connect returns a client for one path of the API. It does not touch the network.
func Connect(endpoint provider.Endpoint, path string) (*exchange.Client, error) {
	protocol := exchange.Protocol{DefaultBaseURL: DefaultBaseURL, KeyVariable: "OPENAI_API_KEY", Path: path, KeyHeader: "Authorization", KeyPrefix: "Bearer "}
	if base, err := url.Parse(strings.TrimSpace(endpoint.BaseURL)); err == nil {
		azure, deployment := IsAzure(base.Hostname()), strings.Contains(base.Path, "/openai/deployments/")
		if azure && deployment && !base.Query().Has("api-version") {
			return nil, errors.New("an Azure deployment's URL needs its ?api-version=; copy the whole target URI, or end the base URL in /openai/v1")
		}
		if azure && strings.Trim(base.Path, "/") == "" { // the endpoint as Azure's portal shows it
			protocol.Version = "/openai/v1"
		}
		// Azure takes only an Entra ID token, which is a JWT, as a bearer.
		if (azure || deployment) && strings.Count(endpoint.APIKey, ".") != 2 {
			protocol.KeyHeader, protocol.KeyPrefix = "Api-Key", ""
		}
	}
	return exchange.New(endpoint, protocol)
}

// IsAzure reports whether hostname is that of an Azure OpenAI resource.
func IsAzure(hostname string) bool {
	domains := []string{".openai.azure.com", ".openai.azure.us", ".cognitiveservices.azure.com", ".services.ai.azure.com"}
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(strings.ToLower(hostname), domain) })
}

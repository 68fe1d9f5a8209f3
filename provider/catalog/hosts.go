package catalog

import (
	"net/url"
	"strings"
)

const ollamaPort = "11434"

var domains = [...]struct{ domain, service string }{
	{"api.anthropic.com", "anthropic"},
	{"openai.azure.com", "azure"},
	{"openai.azure.us", "azure"},
	{"openai.azure.cn", "azure"},
	{"cognitiveservices.azure.com", "azure"},
	{"services.ai.azure.com", "azure"},
	{"api.deepseek.com", "deepseek"},
	{"generativelanguage.googleapis.com", "gemini"},
	{"api.groq.com", "groq"},
	{"api.mistral.ai", "mistral"},
	{"api.moonshot.ai", "moonshot"},
	{"api.openai.com", "openai"},
	{"openrouter.ai", openRouter},
	{"api.x.ai", "xai"},
	{"api.z.ai", "zai"},
}

// ServiceAt returns the service that answers at a base URL, [Local] at Ollama's
// port, or "" for any other server.
func ServiceAt(baseURL string) string {
	address, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return ""
	}
	if address.Port() == ollamaPort { // where a local model is often given a hosted one's name
		return Local
	}
	hostname := "." + strings.ToLower(address.Hostname())
	for _, known := range domains {
		if strings.HasSuffix(hostname, "."+known.domain) {
			return known.service
		}
	}
	return ""
}

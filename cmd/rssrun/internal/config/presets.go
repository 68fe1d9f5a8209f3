package config

import (
	"sync"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/anthropic"
	"github.com/rssrun/rssrun/provider/catalog"
	"github.com/rssrun/rssrun/provider/openai"
	"github.com/rssrun/rssrun/provider/responses"
)

const (
	openAIProvider    = "openai"
	responsesProvider = "openai-responses"
	anthropicProvider = "anthropic"
	scriptProvider    = "script"

	azureProvider      = "azure"
	groqProvider       = "groq"
	openRouterProvider = "openrouter"

	// DemoProvider is the script that is built in, for a run that `rssrun demo` started.
	DemoProvider = "demo"
)

// A preset is a server that is known by name.
type preset struct {
	protocol    string
	url         string // empty if there is no usual one
	urlVariable string
	keyVariable string
	kind        presetKind
	service     string // in the catalog
}

// A presetKind says which server a preset's key belongs to.
type presetKind int

const (
	// A plain protocol's key is for whichever server the user points the protocol at.
	plain presetKind = iota + 1
	// A hosted service's key is for that service alone.
	hosted
	// The key of the user's own deployment is for wherever they say that it is.
	deployed
)

// presets returns a map that is shared, and must not be changed. A vendor's is named as its service is.
var presets = sync.OnceValue(func() map[string]preset {
	known := map[string]preset{
		openAIProvider:    {openAIProvider, openai.DefaultBaseURL, "OPENAI_BASE_URL", "OPENAI_API_KEY", plain, openAIProvider},
		responsesProvider: {responsesProvider, responses.DefaultBaseURL, "OPENAI_BASE_URL", "OPENAI_API_KEY", plain, openAIProvider},
		anthropicProvider: {anthropicProvider, anthropic.DefaultBaseURL, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", plain, anthropicProvider},

		azureProvider: {openAIProvider, "", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", deployed, azureProvider},
		"llama.cpp":   {openAIProvider, "http://127.0.0.1:8080/v1", "", "LLAMA_API_KEY", deployed, catalog.Local},
		"ollama":      {openAIProvider, "http://localhost:11434/v1", "", "", deployed, catalog.Local},
		"vllm":        {openAIProvider, "http://localhost:8000/v1", "", "VLLM_API_KEY", deployed, catalog.Local},
	}
	for _, service := range []struct{ name, url, keyVariable string }{
		{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"},
		{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"},
		{groqProvider, "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
		{"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"},
		{"moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"},
		{openRouterProvider, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
		{"xai", "https://api.x.ai/v1", "XAI_API_KEY"},
		{"zai", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY"},
	} {
		known[service.name] = preset{openAIProvider, service.url, "", service.keyVariable, hosted, service.name}
	}
	return known
})

// connect returns the adapter for a protocol. It makes no request.
func connect(protocol string, endpoint provider.Endpoint) (provider.Provider, error) {
	switch protocol {
	case anthropicProvider:
		return anthropic.New(endpoint)
	case responsesProvider:
		return responses.New(endpoint)
	default:
		return openai.New(endpoint)
	}
}

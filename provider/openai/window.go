package openai

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/rssrun/rssrun/provider/internal/exchange"
)

// A loadedModel is an entry in Ollama's or LM Studio's list.
type loadedModel struct {
	Name           string `json:"name"`
	ID             string `json:"id"`
	OllamaWindow   int    `json:"context_length"`
	LMStudioWindow int    `json:"loaded_context_length"`
}

// loadedWindow asks Ollama or LM Studio for the window of a model that has just answered, or returns 0.
// Both cut a request that is too long, and report no error. The window is chosen each time that
// the model is loaded, so it is asked for each time. No other server gets a request.
func (p *Provider) loadedWindow(ctx context.Context, model, fingerprint string) int {
	var path string
	switch {
	case model == "" || p.unlisted.Load():
		return 0
	case fingerprint == "fp_ollama":
		path = "/api/ps"
	case fingerprint == model:
		path = "/api/v0/models"
	default:
		return 0
	}
	var list struct{ Models, Data []loadedModel }
	if err := p.client.GetBeside(ctx, path, &list); errors.Is(err, exchange.ErrNotOffered) {
		p.unlisted.Store(true)
	}
	for _, loaded := range append(list.Models, list.Data...) {
		if name := cmp.Or(loaded.ID, loaded.Name); strings.EqualFold(name, model) || strings.EqualFold(name, model+":latest") {
			return max(loaded.OllamaWindow, loaded.LMStudioWindow, 0)
		}
	}
	return 0
}

package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// modelsOf lists the models on which the server's key may be spent.
func modelsOf(settings host.Settings, others []string) []string {
	models := slices.Concat([]string{settings.Model, settings.CheaperModel}, settings.Fallbacks, others)
	slices.Sort(models)
	return slices.DeleteFunc(slices.Compact(models), func(model string) bool { return model == "" })
}

// allowedModels holds a provider to some models, since a loop can name any.
type allowedModels struct {
	provider.Provider
	models []string
}

func (m allowedModels) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if !slices.Contains(m.models, request.Model) {
		return nil, &provider.Error{Kind: provider.BadRequest, Message: fmt.Sprintf("this server offers %s, and not %q", strings.Join(m.models, ", "), request.Model)}
	}
	return m.Provider.Complete(ctx, request, stream)
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request, _ *owner) error {
	models := []string{}
	for _, model := range modelsOf(s.options.Settings, s.options.Models) {
		if model != "" && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	return writeJSON(w, http.StatusOK, map[string]any{"default": s.options.Settings.Model, "models": models})
}

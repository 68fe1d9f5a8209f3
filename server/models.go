package server

import (
	"context"
	"fmt"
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

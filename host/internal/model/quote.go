package model

import (
	"cmp"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/settings"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// A Quote prices one request to a model, for a caller outside the run.
type Quote struct {
	// Least is the estimated cost of the input, and Most adds the longest answer.
	Least, Most float64

	price       provider.Price
	inputTokens int
}

// QuoteFor returns false if the model has no known price.
func QuoteFor(given *api.Settings, request *provider.Request) (Quote, bool) {
	price, priced := settings.Price(given, request.Model)
	history := provider.OutlineOf(request.Messages)
	bytes := state.Measure(request, &state.Thread{}).Bytes + history.Bytes + history.MediaTokens*state.BytesPerToken
	_, listed := catalog.Limits(given.Service, request.Model)
	q := Quote{price: price, inputTokens: bytes/state.BytesPerToken + 1}
	q.Least = q.Estimate(0)
	q.Most = price.Of(provider.Usage{InputTokens: q.inputTokens, OutputTokens: min(cmp.Or(request.MaxOutputTokens, listed, assumedOutput), mostTokens)})
	return q, priced
}

// Estimate is the cost of a call that the server has not counted, and that gave so many bytes.
func (q Quote) Estimate(outputBytes int) float64 {
	return q.price.Of(provider.Usage{InputTokens: q.inputTokens, OutputTokens: outputBytes / state.BytesPerToken})
}

// Of is the cost of an answer.
func (q Quote) Of(response *provider.Response) float64 {
	if usage := bounded(response.Usage); usage.Total() > 0 || response.Message == nil {
		return q.price.Of(usage)
	}
	return q.Estimate(state.Size(response.Message))
}

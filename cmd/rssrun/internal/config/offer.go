package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// ForServer returns the settings and the provider of a server, which offers
// [Server.Models] too. One that is another vendor's goes to that vendor.
func (o *Options) ForServer() (host.Settings, provider.Provider, error) {
	settings := o.Settings()
	own, err := o.NewProvider()
	if err != nil {
		return settings, nil, err
	}
	routed := byModel{own, map[string]provider.Provider{}}
	for _, model := range o.Server.Models {
		other := o.WithModel(model)
		if model == o.Model || other.Provider == o.Provider && other.protocol == o.protocol {
			continue
		}
		if routed.others[model], err = other.NewProvider(); err != nil {
			return settings, nil, fmt.Errorf("model %s: %w", model, err)
		}
		if price, ok := other.price(model); ok {
			if settings.Prices == nil {
				settings.Prices = map[string]provider.Price{}
			}
			settings.Prices[model] = price
		}
	}
	return settings, routed, nil
}

// byModel sends some models to providers of their own.
type byModel struct {
	usual  provider.Provider
	others map[string]provider.Provider
}

func (b byModel) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	return cmp.Or(b.others[request.Model], b.usual).Complete(ctx, request, stream)
}

// An Offer is a provider whose key is set, and the models that it lists.
type Offer struct {
	Provider string
	Models   []catalog.Model
}

// Offers returns what the keys that are set can use, as far as the catalog
// knows: the models that take tools and are not shut down by now. A profile's
// prices replace the listed ones. With all, no key is needed.
func (o *Options) Offers(now time.Time, all bool) (offers []Offer) {
	names := slices.Concat(slices.Collect(maps.Keys(presets())), slices.Collect(maps.Keys(o.Profiles)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		at := o.at(name)
		service := at.service()
		if _, isProfile := o.Profiles[name]; !isProfile && name == responsesProvider || !all && !at.hasKey() {
			continue
		}
		if service == "" && (name == openAIProvider || name == anthropicProvider) {
			service = name // a gateway that stands in for the vendor
		}
		models := slices.DeleteFunc(catalog.Models(service), func(model catalog.Model) bool {
			return !model.Tools || isShutDown(model, now) || strings.HasPrefix(model.Name, "ft:")
		})
		for i := range models {
			if price, ok := at.profile().price(models[i].Name); ok {
				models[i].Rates = price.Rates()
			}
		}
		if len(models) > 0 {
			offers = append(offers, Offer{name, models})
		}
	}
	return offers
}

func isShutDown(model catalog.Model, now time.Time) bool {
	return model.Shutdown != "" && model.Shutdown <= now.UTC().Format(time.DateOnly)
}

// ShutdownWarning says so if the model is past its listed shutdown date, and is
// otherwise empty. It is no error, as dates slip and gateways keep old names.
func (o *Options) ShutdownWarning(now time.Time) string {
	model, _ := catalog.Find(o.service(), o.Model)
	if o.scripted() || !isShutDown(model, now) {
		return ""
	}
	warning := fmt.Sprintf("%s is listed as shut down since %s; ", model.Name, model.Shutdown)
	if next, ok := catalog.Find(model.Service, model.Successor); ok && !isShutDown(next, now) {
		warning += fmt.Sprintf("its successor is %s, and ", next.Name)
	}
	return warning + "`rssrun models` lists current ones"
}

package config

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// at returns config.toml's options for a provider.
func (o *Options) at(name string) *Options {
	file := cmp.Or(o.file, o)
	options := *file
	options.file = file
	options.choose(name)
	return &options
}

// atGateway reports whether the provider is a protocol that the user has pointed away from its vendor.
func (o *Options) atGateway() bool {
	route := o.route()
	return route.kind == plain && catalog.ServiceAt(o.address()) != route.service
}

func (o *Options) hasKey() bool { return variable(o.route().keyVariable) != "" }

// providerFor returns the provider of a model for a user who has named none, or
// "" if nothing tells. A vendor's key need not be set: its absence is then the
// error. A gateway comes before a key, which may be there for another program.
func (o *Options) providerFor(model string) string {
	openAI, messagesGateway := o.at(openAIProvider), o.at(anthropicProvider).atGateway()
	switch {
	case messagesGateway && catalog.Vendor(model) == anthropicProvider:
		return anthropicProvider
	case openAI.atGateway(), model != "" && model == openAI.profile().Model:
		return openAIProvider
	}
	vendor := catalog.Vendor(model)
	switch {
	case vendor == openAIProvider && !openAI.hasKey() && o.at(azureProvider).hasKey():
		return azureProvider
	case vendor != "" && (!messagesGateway || catalog.Proprietary(model) || o.at(vendor).hasKey()):
		return vendor
	case lists(groqProvider, model) && o.at(groqProvider).hasKey():
		return groqProvider
	case strings.Contains(model, "/") && o.at(openRouterProvider).hasKey():
		return openRouterProvider
	case messagesGateway:
		return anthropicProvider
	}
	return ""
}

func lists(service, model string) bool {
	found, ok := catalog.Find(service, model)
	return ok && found.Service == service
}

// providerAfterSwitch returns the provider to which a change of model takes a run,
// or "" if it stays. A provider that the user chose is left only if it is one
// vendor's own service, and the model can only be another's.
func (o *Options) providerAfterSwitch(model string) string {
	vendor, own := catalog.Vendor(model), o.route().service
	var stays bool
	switch {
	case o.scripted(), vendor == own, vendor == openAIProvider && own == azureProvider, lists(own, model) && own != "":
		stays = true
	case !o.inferred:
		stays = !catalog.Proprietary(model) || catalog.ServiceAt(o.address()) != own || slices.Contains([]string{"", catalog.Local, azureProvider, groqProvider, openRouterProvider}, own)
	case o.atGateway() && own == openAIProvider:
		stays = vendor != anthropicProvider || !o.at(anthropicProvider).atGateway()
	case o.atGateway():
		stays = !catalog.Proprietary(model)
	}
	if stays {
		return ""
	}
	if name := o.providerFor(model); name != o.Provider {
		return name
	}
	return ""
}

// WithModel returns the options for another model, at its own provider if it cannot be this one's.
func (o *Options) WithModel(model string) Options {
	options := *o
	if name := o.providerAfterSwitch(model); name != "" {
		options.moveTo(o.at(name))
		options.inferred = true
	}
	options.Model = model
	options.settleProtocol(options.keepsChat(o))
	return options
}

// ProviderIsImplied reports whether the model's name alone leads to the provider.
func (o *Options) ProviderIsImplied() bool { return o.inferred }

// settleProtocol moves OpenAI's models to Responses on OpenAI's own service and on
// Azure, where the newer ones take tools no other way. With keepChat, the user
// has asked for the openai protocol by name.
func (o *Options) settleProtocol(keepChat bool) {
	profile, route := o.profile(), o.route()
	o.protocol = ""
	wordedForChat := len(profile.ExtraBody) > 0 || len(profile.OmitFields) > 0 || strings.Contains(o.address(), "/openai/deployments/")
	if route.protocol != openAIProvider || profile.Protocol != "" || wordedForChat || keepChat && route.kind == plain {
		return
	}
	// Azure serves other vendors' models too, and those only over Chat Completions.
	if service := o.service(); service == openAIProvider || service == azureProvider && cmp.Or(catalog.Vendor(o.Model), openAIProvider) == openAIProvider {
		o.protocol = responsesProvider
	}
}

// keepsChat reports whether o stays with a provider that was named, and spoke its usual protocol, before.
func (o *Options) keepsChat(before *Options) bool {
	return o.Provider == before.Provider && !before.inferred && before.protocol == ""
}

// service says whose windows and prices apply, in the terms of package catalog.
func (o *Options) service() string {
	if route := o.route(); route.kind != plain {
		return cmp.Or(catalog.ServiceAt(o.address()), route.service)
	}
	return catalog.ServiceAt(o.address())
}

// checkVendor keeps a name that nobody can place from going to OpenAI for want of anywhere else.
func (o *Options) checkVendor() error {
	if !o.unknownVendor || o.Model == "" {
		return nil
	}
	advice := "pass --provider NAME, such as ollama, or the server's --base-url URL; `rssrun models` lists the names that need only a key"
	if _, bare, ok := strings.Cut(o.Model, "/"); ok {
		if vendor := catalog.Vendor(bare); vendor != "" {
			listed, _ := catalog.Find(vendor, bare)
			advice = fmt.Sprintf("for the vendor's own service, pass --model %s; for any other, --provider NAME or --base-url URL", cmp.Or(listed.Name, bare))
		}
		advice = "for OpenRouter, set OPENROUTER_API_KEY; " + advice
	}
	return fmt.Errorf("cannot tell who serves model %q; %s", o.Model, advice)
}

// A vendorGuard refuses a model that a loop names, if it is another vendor's. The
// loop is not trusted to choose who else sees the conversation, on another key.
type vendorGuard struct {
	provider.Provider
	options Options
	chosen  []string // by the user
}

func (g *vendorGuard) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	if !slices.Contains(g.chosen, request.Model) && catalog.Vendor(request.Model) != "" {
		if name := g.options.providerAfterSwitch(request.Model); name != "" {
			return nil, &provider.Error{Kind: provider.BadRequest, Message: fmt.Sprintf(
				"model %q is served by %s, and this run talks to %s; name a model of that provider, or use a gateway that serves both", request.Model, name, g.options.Provider)}
		}
	}
	return g.Provider.Complete(ctx, request, stream)
}

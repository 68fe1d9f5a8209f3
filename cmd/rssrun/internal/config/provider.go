package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/demo"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/scriptfile"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// choose takes options as config.toml left them, and applies a provider's
// profile and its variable. The file's model and URL are for the file's provider.
func (o *Options) choose(name string) {
	if name != cmp.Or(o.Provider, openAIProvider) && (o.Model != "" || o.BaseURL != "") {
		o.Model, o.BaseURL, o.ContextWindow = "", "", 0
	}
	o.Provider = name
	profile := o.profile()
	profile.applyTo(o)
	if profile.BaseURL != "" {
		o.BaseURL = ""
	}
	o.BaseURL = cmp.Or(variable(o.route().urlVariable), o.BaseURL)
}

func (o *Options) scripted() bool { return o.Provider == scriptProvider || o.Provider == DemoProvider }

func (o *Options) address() string { return cmp.Or(o.BaseURL, o.route().url) }

// apiRoot is the address, unless that is the bare endpoint of an Azure resource, which
// the adapter cannot recognise under a domain of the user's own.
func (o *Options) apiRoot() string {
	root, err := url.Parse(strings.TrimSpace(o.address()))
	if err != nil || o.route().service != azureProvider || o.protocol != responsesProvider || root.Host == "" || strings.Trim(root.Path, "/") != "" {
		return o.address()
	}
	if root.Path = "/openai"; !root.Query().Has("api-version") {
		root.Path += "/v1"
	}
	return root.String()
}

// NewProvider returns the model that the options name. It makes no request.
func (o *Options) NewProvider() (provider.Provider, error) {
	switch o.Provider {
	case DemoProvider:
		return demo.Model()
	case scriptProvider:
		return o.newScript()
	}
	if err := o.checkVendor(); err != nil {
		return nil, err
	}
	if o.Model == "" && o.inferred {
		return nil, errNoModel // before a key is asked for, as the model settles which
	}
	model, err := o.newServer()
	if _, isProfile := o.Profiles[o.Provider]; err != nil && isProfile {
		err = fmt.Errorf("profile %q: %w", o.Provider, err)
	}
	if err = cmp.Or(err, o.checkModels()); err != nil {
		return nil, err
	}
	settings := o.Settings()
	return &vendorGuard{model, *o, append(slices.Clone(settings.Fallbacks), o.Model, settings.CheaperModel)}, nil
}

func (o *Options) newScript() (provider.Provider, error) {
	if o.Script == "" {
		return nil, errors.New("the script provider has nothing to play; pass --script FILE")
	}
	model, err := scriptfile.Load(o.Script)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; say where it is with --script FILE", err)
	}
	return model, err
}

func (o *Options) newServer() (provider.Provider, error) {
	profile, route := o.profile(), o.route()
	endpoint := provider.Endpoint{
		BaseURL:          o.apiRoot(),
		ExtraBody:        map[string]any{},
		DropReasoning:    profile.SendReasoning != nil && !*profile.SendReasoning,
		FirstByteTimeout: cmp.Or(o.FirstByteTimeout.Duration, host.Unlimited),
		IdleTimeout:      cmp.Or(o.IdleTimeout.Duration, host.Unlimited),
	}
	if strings.TrimSpace(endpoint.BaseURL) == "" {
		return nil, fmt.Errorf("%s has no URL; pass --base-url URL, or set %s", o.Provider, cmp.Or(route.urlVariable, "base_url"))
	}
	maps.Copy(endpoint.ExtraBody, profile.ExtraBody)
	for _, field := range profile.OmitFields {
		endpoint.ExtraBody[field] = nil
	}
	withheld, err := profile.authorize(&endpoint, route)
	if err != nil {
		return nil, err
	}
	model, err := connect(cmp.Or(profile.Protocol, o.protocol, route.protocol), endpoint)
	if withheld {
		model = anonymous{model, fmt.Sprintf("the key and headers of %s were not sent, as they are for %s; to use a key elsewhere, give a profile its base_url and key_env",
			o.Provider, origin(route.home()))}
	}
	return model, err
}

// authorize gives endpoint the key and the headers that belong to it, and
// reports whether there were others.
func (p *Profile) authorize(endpoint *provider.Endpoint, route route) (withheld bool, err error) {
	key, atHome := variable(route.keyVariable), route.isHome(endpoint.BaseURL)
	endpoint.Headers = map[string]string{}
	switch {
	case atHome:
		if endpoint.Headers, err = fillHeaders(p.Headers); err != nil {
			return false, err
		}
	case !route.keyForAnyURL:
		return key != "" || len(p.Headers) > 0, nil
	}
	switch {
	case key == "" && route.keyNeeded:
		return false, fmt.Errorf("%w; set %s", ErrNoKey, route.keyVariable)
	case key == "" || p.KeyHeader == "":
		endpoint.APIKey = key
	case strings.EqualFold(p.KeyHeader, "Authorization"):
		endpoint.Headers[p.KeyHeader] = "Bearer " + key
	default:
		endpoint.Headers[p.KeyHeader] = key
	}
	return false, nil
}

// anonymous tells a user whose key was held back why the server refuses them.
type anonymous struct {
	provider.Provider
	reason string
}

func (a anonymous) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta)) (*provider.Response, error) {
	response, err := a.Provider.Complete(ctx, request, stream)
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.Kind == provider.Auth {
		failure.Message += "; " + a.reason
	}
	return response, err
}

// ErrNoKey is why a provider that needs a key cannot be used.
var ErrNoKey = errors.New("there is no API key")

var errNoModel = errors.New("no model; pass --model NAME, or set model in config.toml; `rssrun models` lists those that your keys can use")

func (o *Options) checkModels() error {
	if o.Model == "" {
		return errNoModel
	}
	if o.MaxCost == 0 {
		return nil
	}
	settings := o.Settings()
	_, allPriced := settings.Prices[""]
	for _, model := range slices.Concat([]string{o.Model}, settings.Fallbacks) {
		_, listed := provider.ListPrice(settings.Service, model)
		if _, priced := settings.Prices[model]; !priced && !allPriced && !listed {
			return fmt.Errorf("max-cost needs the price of %s, which is not in rssrun's list; add %s", model, priceTable(o.Provider, model))
		}
	}
	return nil
}

// addProfileSettings gives settings the service, and the profile's other models, its prices and its rate.
func (o *Options) addProfileSettings(settings *host.Settings) {
	settings.Service = cmp.Or(o.service(), settings.Service)
	profile, ok := o.Profiles[o.Provider]
	if !ok {
		return
	}
	settings.Fallbacks = slices.DeleteFunc(slices.Clone(profile.FallbackModels), func(model string) bool { return model == o.Model })
	settings.CheaperModel = profile.CheaperModel
	settings.Prices = maps.Clone(profile.Prices)
	if price, ok := settings.Prices[anyModel]; ok {
		settings.Prices[""] = price
		delete(settings.Prices, anyModel)
	}
	settings.Rate = host.Rate{RequestsPerMinute: profile.RequestsPerMinute, TokensPerMinute: profile.TokensPerMinute}
	if settings.Rate != (host.Rate{}) {
		settings.Rate.Key = rateKey(o.address())
	}
}

// Keys returns the key variables of the protocols and the presets.
func Keys() (protocols, others []string) {
	for _, known := range presets() {
		if known.kind == plain {
			protocols = append(protocols, known.keyVariable)
		} else if known.keyVariable != "" {
			others = append(others, known.keyVariable)
		}
	}
	slices.Sort(protocols)
	slices.Sort(others)
	return slices.Compact(protocols), others
}

// HostedKeys returns the key variables of the services that have a list of models.
func HostedKeys() (variables []string) {
	for _, known := range presets() {
		if known.service != catalog.Local {
			variables = append(variables, known.keyVariable)
		}
	}
	slices.Sort(variables)
	return slices.Compact(variables)
}

// DescribeModel says where the configured model leads, and whether it is ready for use.
func (o *Options) DescribeModel() string {
	if _, err := o.NewProvider(); err != nil {
		return "not ready: " + err.Error()
	}
	if o.scripted() {
		return "a script"
	}
	return fmt.Sprintf("%s, over %s at %s", o.Model, cmp.Or(o.protocol, o.route().protocol), origin(o.address()))
}

// DescribeProfile says where a profile leads, and whether it is ready for use. It shows no secret.
func (o *Options) DescribeProfile(name string) string {
	chosen := Options{Provider: name, Profiles: o.Profiles}
	route := chosen.route()
	chosen.BaseURL = route.home()
	chosen.settleProtocol(true)
	key := "no key"
	if chosen.hasKey() {
		key = route.keyVariable + " present"
	} else if route.keyVariable != "" {
		key = route.keyVariable + " not set"
	}
	description := fmt.Sprintf("%s at %s, %s", cmp.Or(chosen.protocol, route.protocol), cmp.Or(origin(chosen.BaseURL), "no URL"), key)
	if _, err := chosen.newServer(); err != nil {
		description += " (not ready: " + err.Error() + ")"
	}
	return description
}

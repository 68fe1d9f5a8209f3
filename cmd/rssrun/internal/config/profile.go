package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
)

// A Profile is a server that the user has named, in a table [profile.NAME].
type Profile struct {
	Protocol  string            `toml:"protocol"`
	Preset    string            `toml:"preset"`
	BaseURL   string            `toml:"base_url"`
	KeyEnv    string            `toml:"key_env"`
	KeyHeader string            `toml:"key_header"`
	Headers   map[string]string `toml:"headers"`

	ExtraBody     map[string]any `toml:"extra_body"`
	OmitFields    []string       `toml:"omit_fields"`
	SendReasoning *bool          `toml:"send_reasoning"`

	Model            string       `toml:"model"`
	ContextWindow    int          `toml:"context_window"`
	Temperature      *Temperature `toml:"temperature"`
	MaxOutputTokens  *int         `toml:"max_output_tokens"`
	ReasoningEffort  *string      `toml:"reasoning_effort"`
	FirstByteTimeout *Duration    `toml:"first_byte_timeout"`
	IdleTimeout      *Duration    `toml:"idle_timeout"`

	FallbackModels    []string                  `toml:"fallback_models"`
	CheaperModel      string                    `toml:"cheaper_model"`
	Prices            map[string]provider.Price `toml:"price"`
	RequestsPerMinute int                       `toml:"requests_per_minute"`
	TokensPerMinute   int                       `toml:"tokens_per_minute"`
}

// anyModel names the price of every model that has none of its own.
const anyModel = "*"

// base returns the preset that the profile of this name builds on. A profile
// that is named after a preset or a protocol need not repeat it.
func (p *Profile) base(name string) (preset, bool) {
	known := presets()
	if p.Protocol != "" && known[name].kind <= plain {
		name = p.Protocol
	}
	base, ok := known[cmp.Or(p.Preset, name)]
	base.protocol = cmp.Or(p.Protocol, base.protocol)
	return base, ok
}

// applyTo copies what the profile sets, of the options that also have flags.
func (p *Profile) applyTo(o *Options) {
	o.Model, o.ContextWindow = cmp.Or(p.Model, o.Model), cmp.Or(p.ContextWindow, o.ContextWindow)
	p.eachOverride(func(name string, value reflect.Value) { o.field(name).Set(value) })
}

// withdrawFrom undoes applyTo for a run that moves to another provider, and
// leaves what the user chose over the profile.
func (p *Profile) withdrawFrom(o, general *Options) {
	p.eachOverride(func(name string, value reflect.Value) {
		if o.field(name).Equal(value) {
			o.field(name).Set(general.field(name))
		}
	})
}

// eachOverride visits the pointers that are set, and are named after a field of [Options].
func (p *Profile) eachOverride(visit func(name string, value reflect.Value)) {
	for field, value := range reflect.ValueOf(p).Elem().Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() && new(Options).field(field.Name).IsValid() {
			visit(field.Name, value.Elem())
		}
	}
}

func (o *Options) field(name string) reflect.Value {
	return reflect.ValueOf(o).Elem().FieldByName(name)
}

// check quotes no value that could be a key in the wrong place.
func (p *Profile) check(name string) error {
	_, hasBase := p.base(name)
	known := presets()
	alone := Options{Provider: name, Profiles: map[string]Profile{name: *p}}
	_, priced := alone.price(p.CheaperModel)
	switch {
	case name == "" || name == scriptProvider || name == DemoProvider:
		return errors.New("that name is taken; choose another")
	case p.Protocol != "" && known[p.Protocol].kind != plain:
		return fmt.Errorf("protocol takes one of %s; for %s, write preset", presetNames(plain), presetNames(hosted, deployed))
	case p.Preset != "" && known[p.Preset].kind <= plain:
		return fmt.Errorf("preset takes one of %s; for %s, write protocol", presetNames(hosted, deployed), presetNames(plain))
	case !hasBase:
		return fmt.Errorf("it needs a protocol (%s) or a preset (%s)", presetNames(plain), presetNames(hosted, deployed))
	case p.BaseURL != "" && origin(p.BaseURL) == "":
		return errors.New("base_url is not an http:// or https:// address; write it like http://localhost:11434/v1")
	case strings.Contains(p.BaseURL, "${"):
		return errors.New("base_url cannot use variables; name a key's variable in key_env")
	case p.KeyEnv != "" && !isVariableName(p.KeyEnv):
		return errors.New(`key_env takes the name of a variable, in capitals and with no $, and never the key itself: export MY_KEY, and write key_env = "MY_KEY"`)
	case p.KeyHeader != "" && !isHeaderName(p.KeyHeader):
		return errors.New(`key_header takes only a header's name, such as "X-Api-Key"`)
	case p.KeyHeader != "" && p.route(name).keyVariable == "":
		return errors.New("key_header has no key to carry; name its variable in key_env")
	case p.RequestsPerMinute < 0 || p.TokensPerMinute < 0:
		return errors.New("requests_per_minute and tokens_per_minute cannot be negative; 0 means no limit")
	case slices.Contains(p.FallbackModels, ""):
		return errors.New("fallback_models has an empty name")
	case p.CheaperModel != "" && !priced:
		return fmt.Errorf("cheaper_model has no price; add %s", priceTable(name, p.CheaperModel))
	}
	for model, price := range p.Prices {
		if err := price.Check(); err != nil {
			return fmt.Errorf("the price of %q: %w", model, err)
		}
	}
	sample := defaults()
	p.applyTo(&sample)
	return cmp.Or(checkHeaders(p.Headers), sample.check())
}

func (p *Profile) price(model string) (provider.Price, bool) {
	price, ok := p.Prices[model]
	if !ok {
		price, ok = p.Prices[anyModel]
	}
	return price, ok
}

// price returns the profile's price for a model, or else the listed one.
func (o *Options) price(model string) (provider.Price, bool) {
	if price, ok := o.profile().price(model); ok {
		return price, true
	}
	return provider.ListPrice(o.service(), model)
}

func priceTable(profile, model string) string {
	if strings.Contains(profile, ".") {
		profile = `"` + profile + `"`
	}
	return fmt.Sprintf("[profile.%s.price.%q] to config.toml, with input and output for a million tokens", profile, model)
}

func isAmount(number float64) bool { return number >= 0 && !math.IsInf(number, 0) }

func presetNames(kinds ...presetKind) string {
	known := maps.Clone(presets())
	maps.DeleteFunc(known, func(_ string, p preset) bool { return !slices.Contains(kinds, p.kind) })
	return sortedNames(known)
}

func sortedNames[T any](named map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(named)), ", ")
}

// checkProviders covers every profile, so that a mistake shows when it is made.
func (o *Options) checkProviders() error {
	for _, name := range slices.Sorted(maps.Keys(o.Profiles)) {
		profile := o.Profiles[name]
		if err := profile.check(name); err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
	}
	if o.Provider == "" || o.scripted() || o.route().kind != 0 {
		return nil
	}
	return fmt.Errorf("unknown provider %q; use a protocol (%s), script, a preset (%s) or a profile in config.toml (%s)",
		o.Provider, presetNames(plain), presetNames(hosted, deployed), cmp.Or(sortedNames(o.Profiles), "it has none"))
}

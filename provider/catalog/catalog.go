// Package catalog says what hosted models can do and what they cost. Its data is
// LiteLLM's (MIT licence, copyright Berri AI), reduced to a table that is built
// in and read on first use. The package never touches the network.
//
// A service is named as rssrun's preset for it is: "anthropic", "azure",
// "deepseek", "gemini", "groq", "mistral", "moonshot", "openai", "openrouter",
// "xai" or "zai". The empty service is a server of which nothing is known, such
// as a gateway.
package catalog

import (
	"cmp"
	"slices"
	"strings"
)

//go:generate go run ./generate

// Local is the service of a server that runs models itself. Nothing in the
// catalog applies to it, whatever it calls them.
const Local = "local"

const openRouter = "openrouter"

// A Model is one model, as one service offers it.
type Model struct {
	Service string `json:"service"`
	Name    string `json:"model"`
	// Window and MaxOutput are the most tokens of input and of output, or 0 if not known.
	Window    int `json:"context_window,omitempty"`
	MaxOutput int `json:"max_output_tokens,omitempty"`
	// Rates has the standard rate, and then any for long input. It is empty if no price is listed.
	Rates []Rate `json:"prices,omitempty"`

	Tools     bool `json:"tools"`
	Reasoning bool `json:"reasoning"`
	Images    bool `json:"images"`
	PDF       bool `json:"pdf"`
	// FixedSampling is true if the model is known to refuse a temperature.
	FixedSampling bool `json:"fixed_sampling"`

	// Shutdown is the day from which the service no longer offers the model, as
	// YYYY-MM-DD, or empty if none is announced. Successor is what it suggests instead.
	Shutdown  string `json:"shutdown,omitempty"`
	Successor string `json:"successor,omitempty"`
}

// A Rate is what a million tokens cost, in US dollars, in a call that has more
// input tokens than Above. Cached and CacheWrite are 0 if they have no price of their own.
type Rate struct {
	Above      int     `json:"above,omitempty"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	Cached     float64 `json:"cached,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`
}

// Models returns the models that a service lists, by name, without their aliases.
// The caller must not change their Rates.
func Models(service string) (models []Model) {
	for _, model := range load().models {
		if model.Service == service {
			models = append(models, model)
		}
	}
	return models
}

// Find returns the model that a service means by a name, which may be an alias,
// a dated snapshot or of the form vendor/model. The caller must not change its Rates.
//
// A [Proprietary] model that the service does not list is taken from its
// vendor's list, since any server can only be passing the call on. Other models
// are not, as a server that runs them itself sets its own window and price.
// OpenRouter, which runs none, is the exception.
func Find(service, name string) (Model, bool) {
	if service == Local {
		return Model{}, false
	}
	if base, variant, ok := strings.Cut(name, ":"); ok && service == openRouter {
		model, found := Find(service, base)
		if variant == "free" {
			model.Rates = []Rate{{}}
		}
		return model, found || variant == "free"
	}
	if model, ok := listed(service, name); ok {
		return model, true
	}
	name = bareName(name)
	if service == "" && !Proprietary(name) {
		return Model{}, false
	}
	if vendor := Vendor(name); Proprietary(name) || service == openRouter || service == vendor {
		return listed(vendor, name)
	}
	return Model{}, false
}

// Limits returns a model's window and output cap, each 0 if it is not known. For
// a [Proprietary] model that is newer than the data, they are a guess from its
// closest relatives, which a server's refusal should be allowed to correct.
func Limits(service, name string) (window, maxOutput int) {
	if model, _ := Find(service, name); model.Window > 0 {
		return model.Window, model.MaxOutput
	}
	if name = bareName(name); service == Local || !Proprietary(name) {
		return 0, 0
	}
	kin := relatives(name)
	if len(kin) == 0 {
		return 0, 0
	}
	// A line of models has odd members with tiny windows, so the usual one is the better guess.
	slices.SortFunc(kin, func(a, b Model) int { return cmp.Compare(a.Window, b.Window) })
	smallest := slices.MinFunc(kin, func(a, b Model) int { return cmp.Compare(a.MaxOutput, b.MaxOutput) })
	return kin[len(kin)/2].Window, smallest.MaxOutput
}

// relatives returns the vendor's current models that share the most leading words with name.
func relatives(name string) (kin []Model) {
	current := slices.DeleteFunc(Models(Vendor(name)), func(model Model) bool { return !model.Tools || model.Shutdown != "" || model.Window == 0 })
	words := strings.Split(fold(name), "-")
	for count := len(words); count > 0 && len(kin) == 0; count-- {
		prefix := strings.Join(words[:count], "-") + "-"
		for _, model := range current {
			if strings.HasPrefix(fold(model.Name)+"-", prefix) {
				kin = append(kin, model)
			}
		}
	}
	return kin
}

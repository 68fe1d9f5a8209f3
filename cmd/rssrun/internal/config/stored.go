package config

import (
	"cmp"
	"maps"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/catalog"
)

// Settings returns what the host keeps with the run. It holds no credentials.
func (o *Options) Settings() host.Settings {
	kept, settings := *o, o.stored
	if kept.Provider == scriptProvider {
		kept.Model, kept.BaseURL = cmp.Or(o.Model, scriptProvider), ""
	} else {
		kept.Script, kept.BaseURL = "", withoutCredentials(o.BaseURL)
	}
	kept.store(&settings)
	settings.Policy.Rules = o.guardMCPFiles(o.Rules)
	settings.Hooks = o.hooks()
	o.addProfileSettings(&settings)

	settings.Labels["protocol"], settings.Labels["provider_from"] = o.protocol, ""
	if o.inferred {
		settings.Labels["provider_from"] = "model"
	}
	maps.DeleteFunc(settings.Labels, func(name, value string) bool {
		before, had := o.stored.Labels[name]
		return value == "" && (!had || before != "") // an embedder's own empty label stays
	})
	return settings
}

// optionsOf undoes [Options.Settings].
func optionsOf(settings host.Settings) Options {
	options := defaults()
	options.load(&settings)
	options.Hooks = hooksOf(settings)
	options.Mode, options.Rules = cmp.Or(options.Mode, defaults().Mode), settings.Policy.Rules
	options.inferred, options.protocol = settings.Labels["provider_from"] == "model", settings.Labels["protocol"]
	return options
}

// SwitchModel gives the settings of a stored run the model and the provider of o, and leaves the rest.
func (o *Options) SwitchModel(stored *host.Settings) {
	now := o.Settings()
	if stored.Labels = now.Labels; stored.Model != now.Model {
		copyModel(stored, now)
	}
}

// copyModel copies all the settings that belong to a model and its provider.
func copyModel(to *host.Settings, from host.Settings) {
	to.Model, to.Fallbacks, to.CheaperModel = from.Model, from.Fallbacks, from.CheaperModel
	to.ContextWindow, to.Service, to.Prices, to.Rate = from.ContextWindow, from.Service, from.Prices, from.Rate
}

// Restore returns the options of a stored run, changed only by the flags that
// were given. The environment and config.toml supply what is never stored:
// profiles, MCP servers, the credentials in a URL, and the model and URL of a
// provider that is new to the run.
func Restore(dirs Dirs, flags *Flags, stored host.Settings) (Options, error) {
	file, err := readFile(dirs)
	if err != nil {
		return Options{}, err
	}
	options := optionsOf(stored)
	options.stored, options.file, options.Profiles, options.MCP, options.Dirs = stored, &file, file.Profiles, file.MCP, dirs
	before, model := options, cmp.Or(flags.model(), options.Model)
	named := flags.provider() != "" || flags.set.Changed("base-url")

	switch name := cmp.Or(flags.provider(), options.Provider, file.Provider); options.Provider {
	case "": // a program that embeds the host started the run
		current := file.at(cmp.Or(name, openAIProvider))
		if name == "" && !named && file.BaseURL == "" {
			current = file.implied(model)
		}
		options.Provider, options.BaseURL, options.Script = current.Provider, current.BaseURL, current.Script
		options.inferred, options.unknownVendor = current.inferred, current.unknownVendor
	case name:
		options.BaseURL = withCredentials(options.BaseURL, file.at(name).BaseURL, file.BaseURL, options.route().url)
	default:
		options.moveTo(file.at(name))
	}
	if !named && (model != before.Model || options.hasOtherVendorsModel()) {
		options = options.WithModel(model)
	}
	if err := flags.apply(&options); err != nil {
		return Options{}, err
	}
	if named || before.Provider == "" {
		options.inferred = options.inferred && !named
		options.settleProtocol(flags.provider() != "" || options.keepsChat(&before))
	}
	return options, options.check()
}

// hasOtherVendorsModel reports whether a stored run's model is not its provider's. That
// is so if a server, which has one provider in its labels, sent the model elsewhere.
func (o *Options) hasOtherVendorsModel() bool {
	servesAnyVendor := o.atGateway() && o.Provider == openAIProvider
	return o.inferred && !servesAnyVendor && catalog.Vendor(o.Model) != "" && o.providerAfterSwitch(o.Model) != ""
}

// moveTo drops all that described the run's provider, for that of next.
func (o *Options) moveTo(next *Options) {
	o.profile().withdrawFrom(o, next.file)
	copyModel(&o.stored, host.Settings{})
	o.Provider, o.BaseURL, o.Script = next.Provider, next.BaseURL, next.Script
	o.Model, o.ContextWindow = next.Model, next.ContextWindow
	o.profile().applyTo(o)
}

// resolveModelAfter is [Resolve] for a run that continues an earlier one, whose model
// it takes if the user has chosen none, and whose provider if the model leads to none.
func resolveModelAfter(dirs Dirs, flags *Flags, earlier host.Settings) (Options, error) {
	file, err := readFile(dirs)
	if err != nil {
		return Options{}, err
	}
	options, err := file.resolve(flags)
	before := optionsOf(earlier)
	sameProvider := options.inferred || flags.provider() == "" && file.Provider == "" && !flags.set.Changed("base-url") || options.Provider == before.Provider
	if err != nil || options.Model != "" && (!options.unknownVendor || before.scripted()) || !sameProvider || before.Provider == DemoProvider {
		return options, err
	}
	next := file.at(cmp.Or(before.Provider, options.Provider))
	if before.Provider == "" && options.inferred { // a program that embeds the host started the run
		next = file.implied(cmp.Or(options.Model, before.Model))
	} else {
		next.inferred = options.inferred && before.inferred
	}
	if err := flags.apply(next); err != nil {
		return Options{}, err
	}
	if next.Model = cmp.Or(options.Model, before.Model); next.Model == before.Model {
		next.ContextWindow = cmp.Or(next.ContextWindow, before.ContextWindow)
	}
	next.BaseURL, next.Script = cmp.Or(next.BaseURL, before.BaseURL), cmp.Or(next.Script, before.Script)
	next.settleProtocol(cmp.Or(flags.provider(), file.Provider) != "" || next.keepsChat(&before))
	if next.hasOtherVendorsModel() {
		*next = next.WithModel(next.Model)
	}
	return *next, next.check()
}

// withCredentials returns the first candidate that is the stored URL but for its credentials.
func withCredentials(stored string, candidates ...string) string {
	for _, candidate := range candidates {
		if candidate != "" && stored != "" && strings.TrimSuffix(withoutCredentials(candidate), "/") == strings.TrimSuffix(stored, "/") {
			return candidate
		}
	}
	return stored
}

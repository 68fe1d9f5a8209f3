package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/catalog"
)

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
	options.stored, options.file, options.Profiles, options.MCP = stored, &file, file.Profiles, file.MCP
	before, model := options, cmp.Or(flags.model(), options.Model)
	named := flags.provider() != "" || flags.set.Changed("base-url")

	switch name := cmp.Or(flags.provider(), options.Provider, file.Provider); options.Provider {
	case "": // a program that embeds the host started the run
		current := file.at(cmp.Or(name, openAIProvider))
		if name == "" && !named && file.BaseURL == "" {
			current = file.implied(model)
		}
		options.Provider, options.BaseURL, options.Script = current.Provider, current.BaseURL, current.Script
		options.inferred, options.unplaced = current.inferred, current.unplaced
	case name:
		options.BaseURL = withCredentials(options.BaseURL, file.at(name).BaseURL, file.BaseURL, options.route().url)
	default:
		options.moveTo(file.at(name))
	}
	if !named && (model != before.Model || options.mislabelled()) {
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

// mislabelled reports whether a stored run's model is not its provider's. That
// is so if a server, which has one provider in its labels, sent the model elsewhere.
func (o *Options) mislabelled() bool {
	servesAnyVendor := o.atGateway() && o.Provider == openAIProvider
	return o.inferred && !servesAnyVendor && catalog.Vendor(o.Model) != "" && o.rightfulProvider(o.Model) != ""
}

// moveTo drops all that described the run's provider, for that of next.
func (o *Options) moveTo(next *Options) {
	o.profile().withdrawFrom(o, next.file)
	o.stored.Fallbacks, o.stored.CheaperModel, o.stored.Service, o.stored.Prices, o.stored.Rate = nil, "", "", nil, host.Rate{}
	o.Provider, o.BaseURL, o.Script = next.Provider, next.BaseURL, next.Script
	o.Model, o.ContextWindow = next.Model, next.ContextWindow
	o.profile().applyTo(o)
}

// ResolveAfter is [Resolve] for a run that continues an earlier one, whose model
// it takes if the user has chosen none, and whose provider if the model leads to none.
func ResolveAfter(dirs Dirs, flags *Flags, earlier host.Settings) (Options, error) {
	file, err := readFile(dirs)
	if err != nil {
		return Options{}, err
	}
	options, err := file.resolve(flags)
	before := optionsOf(earlier)
	sameProvider := options.inferred || flags.provider() == "" && file.Provider == "" && !flags.set.Changed("base-url") || options.Provider == before.Provider
	if err != nil || options.Model != "" && (!options.unplaced || before.scripted()) || !sameProvider || before.Provider == DemoProvider {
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
	if next.mislabelled() {
		*next = next.WithModel(next.Model)
	}
	return *next, next.check()
}

// optionsOf undoes [Options.Settings].
func optionsOf(settings host.Settings) Options {
	limits, sandbox := settings.Limits, settings.Sandbox
	var temperature Temperature
	if settings.Temperature != nil {
		temperature = Temperature{true, *settings.Temperature}
	}
	return Options{
		Workspace:          settings.Workspace,
		Provider:           settings.Labels["provider"],
		Model:              settings.Model,
		BaseURL:            settings.Labels["base_url"],
		Script:             settings.Labels["script"],
		inferred:           settings.Labels["provider_from"] == "model",
		protocol:           settings.Labels["protocol"],
		ContextWindow:      settings.ContextWindow,
		Temperature:        temperature,
		MaxOutputTokens:    settings.MaxOutputTokens,
		ReasoningEffort:    settings.ReasoningEffort,
		FirstByteTimeout:   labelledTime(settings.Labels["first_byte_timeout"], defaults().FirstByteTimeout),
		IdleTimeout:        labelledTime(settings.Labels["idle_timeout"], defaults().IdleTimeout),
		Mode:               cmp.Or(string(settings.Policy.Mode), defaults().Mode),
		Rules:              settings.Policy.Rules,
		Sandbox:            Switch{On: !sandbox.Off},
		Network:            sandbox.Network,
		AllowRead:          slices.Clone(sandbox.AllowRead),
		AllowWrite:         slices.Clone(sandbox.AllowWrite),
		Env:                settings.Env,
		MCPConfig:          labelledList(settings.Labels["mcp_config"]),
		Agents:             labelledList(settings.Labels["agents"]),
		MaxTurns:           max(limits.MaxTurns, 0),
		MaxToolCalls:       max(limits.MaxToolCalls, 0),
		MaxTokens:          max(limits.MaxTokens, 0),
		MaxCost:            max(limits.MaxCost, 0),
		Timeout:            Duration{max(limits.Timeout, 0)},
		MaxToolOutputBytes: Size(limits.MaxToolOutputBytes),
		MaxMemory:          Size(limits.MaxMemory),
		MaxGuestTime:       Duration{limits.MaxGuestTime},
	}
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

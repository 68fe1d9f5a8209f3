package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host"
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
	options.stored, options.Profiles, options.MCP = stored, file.Profiles, file.MCP
	current := file
	current.choose(cmp.Or(flags.provider(), options.Provider, file.Provider, openAIProvider))

	switch options.Provider {
	case current.Provider:
		options.BaseURL = withCredentials(options.BaseURL, current.BaseURL, file.BaseURL, options.route().url)
	case "": // a program that embeds the host started the run
		options.Provider, options.BaseURL, options.Script = current.Provider, current.BaseURL, current.Script
	default:
		options.moveTo(&current, &file)
	}
	if err := flags.apply(&options); err != nil {
		return Options{}, err
	}
	return options, options.check()
}

// moveTo drops all that described the run's provider, for that of next.
func (o *Options) moveTo(next, file *Options) {
	o.profile().withdrawFrom(o, file)
	o.stored.Fallbacks, o.stored.CheaperModel, o.stored.Prices, o.stored.Rate = nil, "", nil, host.Rate{}
	o.Provider, o.BaseURL, o.Script = next.Provider, next.BaseURL, next.Script
	o.Model, o.ContextWindow = next.Model, next.ContextWindow
	o.profile().applyTo(o)
}

// ResolveAfter is [Resolve] for a run that continues an earlier one, whose model
// it takes if the user has chosen none.
func ResolveAfter(dirs Dirs, flags *Flags, earlier host.Settings) (Options, error) {
	file, err := readFile(dirs)
	if err != nil {
		return Options{}, err
	}
	chosen := cmp.Or(flags.provider(), file.Provider)
	if flags.set.Changed("base-url") {
		chosen = cmp.Or(chosen, openAIProvider)
	}
	options, err := file.resolve(cmp.Or(chosen, openAIProvider), flags)
	before := optionsOf(earlier)
	sameProvider := chosen == "" || chosen == before.Provider
	if err != nil || options.Model != "" || !sameProvider || before.Provider == DemoProvider {
		return options, err
	}
	options, err = file.resolve(cmp.Or(before.Provider, options.Provider), flags)
	options.Model, options.ContextWindow = before.Model, cmp.Or(options.ContextWindow, before.ContextWindow)
	options.BaseURL, options.Script = cmp.Or(options.BaseURL, before.BaseURL), cmp.Or(options.Script, before.Script)
	return options, err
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

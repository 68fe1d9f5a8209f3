package config

import "github.com/rssrun/rssrun/host"

// A Hook is a table [[hook]]. Only config.toml gives one.
type Hook struct {
	On      string   `toml:"on"`
	Tool    string   `toml:"tool"`
	Argv    []string `toml:"argv"`
	Timeout Duration `toml:"timeout"`
}

// hooks returns the hooks as the host takes them. A relative path stays so, as it starts at the workspace.
func (o *Options) hooks() (hooks []host.Hook) {
	for _, given := range o.Hooks {
		hook := host.Hook{On: host.HookPoint(given.On), Tool: given.Tool, Timeout: given.Timeout.Duration}
		for _, word := range given.Argv {
			hook.Argv = append(hook.Argv, ExpandHome(word))
		}
		hooks = append(hooks, hook)
	}
	return hooks
}

// hooksOf undoes [Options.hooks].
func hooksOf(settings host.Settings) (hooks []Hook) {
	for _, hook := range settings.Hooks {
		hooks = append(hooks, Hook{On: string(hook.On), Tool: hook.Tool, Argv: hook.Argv, Timeout: Duration{hook.Timeout}})
	}
	return hooks
}

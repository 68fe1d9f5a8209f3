package config

import (
	"slices"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// ResolveAfter is [Resolve] for a run that continues an earlier one. It keeps that run's workspace,
// mode, rules and grants, unless a flag changes one. Of config.toml's rules it gains those that
// deny or ask. It takes the earlier model if the user has chosen none.
func ResolveAfter(dirs Dirs, flags *Flags, earlier host.Settings) (Options, error) {
	options, err := resolveModelAfter(dirs, flags, earlier)
	if err != nil {
		return Options{}, err
	}
	before := optionsOf(earlier)
	// What is gone since, such as a temporary folder, must not keep the conversation from going on.
	for _, paths := range []*[]string{&before.AllowRead, &before.AllowWrite, &before.MCPConfig} {
		*paths = slices.DeleteFunc(*paths, func(path string) bool { return !realpath.Exists(path) })
	}
	kept := settingsOf(&before, "kept")
	for i, s := range settingsOf(&options, "kept") {
		if !flags.set.Changed(s.flag()) {
			assign(s.value, kept[i].value)
		}
	}
	options.Rules, options.stored.Paths = tool.Tighten(before.Rules, options.Rules), earlier.Paths
	return options, options.check()
}

// After is [ResolveAfter] with the folders and the flags that o was settled from.
func (o *Options) After(earlier host.Settings) (Options, error) {
	flags := o.flags
	if flags == nil {
		flags = newFlags(&Options{})
	}
	return ResolveAfter(o.Dirs, flags, earlier)
}

// IsKept reports whether a continuation keeps what a flag set.
func IsKept(flag string) bool {
	return slices.ContainsFunc(settingsOf(new(Options), "kept"), func(s setting) bool { return s.flag() == flag })
}

package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
)

// Flags are the [Options], or the [Server], of a command line. Only those that were given count.
type Flags struct {
	set   *pflag.FlagSet
	given []setting // what set writes to
}

// AddFlags declares a flag for each option.
func AddFlags(to *pflag.FlagSet) *Flags {
	usual := defaults()
	usual.Provider = "" // it is the model's own
	return newFlags(&usual).addTo(to)
}

// AddOverrides is [AddFlags] for [Restore]. The help shows no defaults, since they are the run's own.
func AddOverrides(to *pflag.FlagSet) *Flags {
	flags := newFlags(&Options{})
	flags.set.Lookup("sandbox").DefValue, flags.set.Lookup("checkpoints").DefValue = "", ""
	flags.set.Lookup("timeout").Hidden = true // a run keeps its deadline
	return flags.addTo(to)
}

// AddServerFlags declares a flag for each key of [Server] but the tokens, for [Server.Resolve].
func AddServerFlags(to *pflag.FlagSet) *Flags { return newFlags(new(defaultServer())).addTo(to) }

const keyAnnotation = "rssrun_config_key"

// Key returns a flag's key in config.toml, or "" if it has none. The key of a server's flag is under [server].
func Key(flag *pflag.Flag) string {
	if key := flag.Annotations[keyAnnotation]; len(key) > 0 && key[0] != "-" {
		return key[0]
	}
	return ""
}

var bracesToBackquotes = strings.NewReplacer("{", "`", "}", "`")

// newFlags returns flags that write to a struct, whose values are their defaults.
func newFlags(pointer any) *Flags {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	given := settingsOf(pointer, "help")
	for _, s := range given {
		name, short, help := s.flag(), s.Get("short"), bracesToBackquotes.Replace(s.Get("help"))
		switch value := s.pointer().(type) {
		case *string:
			set.StringVarP(value, name, short, *value, help)
		case *int:
			set.IntVarP(value, name, short, *value, help)
		case *float64:
			set.Float64VarP(value, name, short, *value, help)
		case *bool:
			set.BoolVarP(value, name, short, *value, help)
		case *[]int:
			set.IntSliceVarP(value, name, short, *value, help)
		case *[]string:
			if s.Get("commas") != "" {
				set.StringSliceVarP(value, name, short, *value, help)
			} else {
				set.StringArrayVarP(value, name, short, *value, help)
			}
		default:
			set.VarP(value.(pflag.Value), name, short, help)
		}
		set.Lookup(name).Annotations = map[string][]string{keyAnnotation: {s.Get("toml")}}
	}
	return &Flags{set, given}
}

func (f *Flags) addTo(set *pflag.FlagSet) *Flags {
	set.AddFlagSet(f.set)
	return f
}

// copyTo copies the flags that were given to a struct of the type that they were made from.
func (f *Flags) copyTo(pointer any) {
	for i, s := range settingsOf(pointer, "help") {
		if f.set.Changed(s.flag()) {
			assign(s.value, f.given[i].value)
		}
	}
	mapPaths(pointer, ExpandHome) // a shell leaves the ~ of --flag=~/x alone
}

// provider returns the provider that the flags choose, if they do.
func (f *Flags) provider() string {
	switch {
	case f.set.Changed("provider"):
		return f.set.Lookup("provider").Value.String()
	case f.set.Changed("script"):
		return scriptProvider
	default:
		return ""
	}
}

// Workspace returns the workspace that the flags name, or "".
func (f *Flags) Workspace() string {
	if !f.set.Changed("workspace") {
		return ""
	}
	return ExpandHome(f.set.Lookup("workspace").Value.String())
}

// model returns the model that the flags choose, if they do.
func (f *Flags) model() string { return f.set.Lookup("model").Value.String() }

// apply copies the flags that were given onto o.
func (f *Flags) apply(o *Options) error {
	if f.set.Changed("provider") && f.provider() == "" {
		return errors.New("provider is empty; name one, or drop the flag")
	}
	f.copyTo(o)
	o.flags = f
	o.Workspace = ExpandHome(o.Workspace) // it has no path tag, as its default is not relative to config.toml
	err := o.anchorTools(".")
	if err != nil || !f.set.Changed("script") || o.Script == "" {
		return err
	}
	if f.set.Changed("provider") && o.Provider != scriptProvider {
		return fmt.Errorf("--script plays a file in place of a model; drop it, or drop --provider %s", o.Provider)
	}
	o.Provider = scriptProvider
	o.Script, err = filepath.Abs(o.Script)
	return err
}

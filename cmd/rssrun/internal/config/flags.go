package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
)

// Flags are the [Options] of a command line. Only those that were given count.
type Flags struct {
	set *pflag.FlagSet
}

// AddFlags declares a flag for each option.
func AddFlags(to *pflag.FlagSet) *Flags {
	flags := addFlags(to, defaults())
	flags.set.Lookup("provider").DefValue = ""
	return flags
}

// AddOverrides is [AddFlags] for [Restore]. The help shows no defaults, since they are the run's own.
func AddOverrides(to *pflag.FlagSet) *Flags {
	flags := addFlags(to, Options{})
	flags.set.Lookup("sandbox").DefValue = ""
	flags.set.Lookup("timeout").Usage = "a fork's deadline, as a `TIME` from now; a resumed run keeps its own"
	return flags
}

func addFlags(to *pflag.FlagSet, given Options) *Flags {
	flags := &Flags{set: given.flagSet()}
	to.AddFlagSet(flags.set)
	return flags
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

// model returns the model that the flags choose, if they do.
func (f *Flags) model() string { return f.set.Lookup("model").Value.String() }

// flagSet returns flags that write to o.
func (o *Options) flagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("options", pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVarP(&o.Workspace, "workspace", "C", o.Workspace, "`DIR` is the only tree that tools may change")
	set.StringVar(&o.Provider, "provider", o.Provider, "`NAME` is openai, openai-responses, anthropic, script, a preset such as ollama, or a profile; by default the model's own")
	set.StringVar(&o.Model, "model", o.Model, "the model's `NAME`; see rssrun models")
	set.StringVar(&o.BaseURL, "base-url", o.BaseURL, "the server's `URL`, if it is not the provider's usual one")
	set.StringVar(&o.Script, "script", o.Script, "play the model's answers from a TOML `FILE`")
	set.IntVar(&o.ContextWindow, "context-window", o.ContextWindow, "the model's window, in `TOKENS`")
	set.Var(&o.Temperature, "temperature", "the sampling temperature, a `NUMBER` such as 0 or 0.7")
	set.IntVar(&o.MaxOutputTokens, "max-output-tokens", o.MaxOutputTokens, "cap each answer at `N` tokens")
	set.StringVar(&o.ReasoningEffort, "reasoning-effort", o.ReasoningEffort, "the `LEVEL` of thought: "+efforts)
	set.Var(&o.FirstByteTimeout, "first-byte-timeout", "the `TIME` to wait for an answer to begin; 0 is no limit")
	set.Var(&o.IdleTimeout, "idle-timeout", "the `TIME` that an answer may stall; 0 is no limit")
	set.StringVar(&o.Mode, "mode", o.Mode, "writes and commands are refused, allowed or asked about: `read-only|workspace|ask`")
	set.Var(&o.Sandbox, "sandbox", "confine commands; off gives them all of your authority")
	set.BoolVar(&o.Network, "network", o.Network, "let commands use the network")
	set.StringArrayVar(&o.AllowRead, "allow-read", o.AllowRead, "let commands read `PATH` too; can be repeated")
	set.StringArrayVar(&o.AllowWrite, "allow-write", o.AllowWrite, "let commands change `PATH` too; can be repeated")
	set.StringSliceVar(&o.Env, "env", o.Env, "let commands see the variable `NAME`; can be repeated")
	set.StringArrayVar(&o.MCPConfig, "mcp-config", o.MCPConfig, "offer the tools of the MCP servers in a JSON `FILE`; can be repeated")
	set.StringArrayVar(&o.Agents, "agent", o.Agents, "let the loop spawn an agent, given as `NAME=PROGRAM`; can be repeated")
	set.IntVar(&o.MaxTurns, "max-turns", o.MaxTurns, "allow `N` model calls; 0 is no limit")
	set.IntVar(&o.MaxToolCalls, "max-tool-calls", o.MaxToolCalls, "allow `N` tool calls; 0 is no limit")
	set.IntVar(&o.MaxTokens, "max-tokens", o.MaxTokens, "allow `N` tokens in the whole run; 0 is no limit")
	set.Float64Var(&o.MaxCost, "max-cost", o.MaxCost, "allow this `AMOUNT`, in US dollars or at the profile's prices; 0 is no limit")
	set.Var(&o.Timeout, "timeout", "end the run after this `TIME`, such as 10m")
	set.Var(&o.MaxToolOutputBytes, "max-tool-output-bytes", "the `SIZE` of one result that the model sees")
	set.Var(&o.MaxMemory, "max-memory", "the `SIZE` of the loop's memory")
	set.Var(&o.MaxGuestTime, "max-guest-time", "the `TIME` that the loop may compute between two calls")
	return set
}

// apply copies the flags that were given onto o.
func (f *Flags) apply(o *Options) error {
	if f.set.Changed("provider") && f.provider() == "" {
		return errors.New("provider is empty; name one, or drop the flag")
	}
	var err error
	o.flagSet().VisitAll(func(target *pflag.Flag) {
		if given := f.set.Lookup(target.Name); given.Changed {
			err = errors.Join(err, copyValue(target.Value, given.Value))
		}
	})
	// A shell leaves the ~ of --flag=~/x alone.
	o.Workspace, o.Script = expandHome(o.Workspace), expandHome(o.Script)
	for _, allowed := range [][]string{o.AllowRead, o.AllowWrite} {
		for i := range allowed {
			allowed[i] = expandHome(allowed[i])
		}
	}
	if err = errors.Join(err, o.anchorTools(".")); err != nil || !f.set.Changed("script") || o.Script == "" {
		return err
	}
	if f.set.Changed("provider") && o.Provider != scriptProvider {
		return fmt.Errorf("--script plays a file in place of a model; drop it, or drop --provider %s", o.Provider)
	}
	o.Provider = scriptProvider
	o.Script, err = filepath.Abs(o.Script)
	return err
}

func copyValue(to, from pflag.Value) error {
	if list, ok := from.(pflag.SliceValue); ok {
		return to.(pflag.SliceValue).Replace(slices.Clone(list.GetSlice()))
	}
	return to.Set(from.String())
}

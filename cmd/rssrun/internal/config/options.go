// Package config settles what a run is to use, from flags, the environment,
// config.toml and the defaults, and reads the text that people hand to rssrun.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// Options are the choices that shape a run. Each but the tables has a flag, and
// each but Workspace has a key in config.toml.
type Options struct {
	Workspace string `toml:"-"`

	Provider      string `toml:"provider"`
	Model         string `toml:"model"`
	BaseURL       string `toml:"base_url"`
	Script        string `toml:"script"`
	ContextWindow int    `toml:"context_window"`

	Profiles         map[string]Profile `toml:"profile"`
	Temperature      Temperature        `toml:"temperature"`
	MaxOutputTokens  int                `toml:"max_output_tokens"`
	ReasoningEffort  string             `toml:"reasoning_effort"`
	FirstByteTimeout Duration           `toml:"first_byte_timeout"`
	IdleTimeout      Duration           `toml:"idle_timeout"`

	Mode       string      `toml:"mode"`
	Rules      []tool.Rule `toml:"rule"`
	Sandbox    Switch      `toml:"sandbox"`
	Network    bool        `toml:"network"`
	AllowRead  []string    `toml:"allow_read"`
	AllowWrite []string    `toml:"allow_write"`
	Env        []string    `toml:"env"`

	MCP       map[string]mcp.Server `toml:"mcp"`
	MCPConfig []string              `toml:"mcp_config"`
	Agents    []string              `toml:"agents"` // each NAME=PROGRAM

	MaxTurns           int      `toml:"max_turns"`
	MaxToolCalls       int      `toml:"max_tool_calls"`
	MaxTokens          int      `toml:"max_tokens"`
	MaxCost            float64  `toml:"max_cost"`
	Timeout            Duration `toml:"timeout"`
	MaxToolOutputBytes Size     `toml:"max_tool_output_bytes"`
	MaxMemory          Size     `toml:"max_memory"`
	MaxGuestTime       Duration `toml:"max_guest_time"`

	Server Server `toml:"server"`

	// stored is the run that these options restore, for the settings that have no option.
	stored host.Settings
	// file is config.toml alone, from which another provider's options are made. It is nil in those themselves.
	file *Options
	// inferred is true if the user chose no provider and no URL, so that the model
	// did, and unplaced if that model's name leads nowhere.
	inferred, unplaced bool
	// protocol, if set, replaces the preset's own.
	protocol string
}

// defaults returns the options of a user who has chosen nothing.
func defaults() Options {
	limits := host.DefaultLimits()
	return Options{
		Workspace:          ".",
		Provider:           openAIProvider,
		FirstByteTimeout:   Duration{provider.DefaultFirstByteTimeout},
		IdleTimeout:        Duration{provider.DefaultIdleTimeout},
		Mode:               string(tool.WorkspaceMode),
		Sandbox:            Switch{On: true},
		MaxTurns:           limits.MaxTurns,
		MaxToolCalls:       limits.MaxToolCalls,
		MaxToolOutputBytes: Size(limits.MaxToolOutputBytes),
		MaxMemory:          Size(limits.MaxMemory),
		MaxGuestTime:       Duration{limits.MaxGuestTime},
		Server:             defaultServer(),
	}
}

// Resolve returns the options of a new run. Each layer overwrites what it sets, and leaves the rest.
func Resolve(dirs Dirs, flags *Flags) (Options, error) {
	file, err := readFile(dirs)
	if err != nil {
		return Options{}, err
	}
	return file.resolve(flags)
}

// readFile returns the defaults as config.toml changes them. Provider is empty unless it chooses one.
func readFile(dirs Dirs) (Options, error) {
	options := defaults()
	options.Provider = ""
	err := options.applyFile(dirs.File())
	return options, err
}

// resolve settles the provider of a new run, and lays the flags over its options. o is config.toml's.
func (o *Options) resolve(flags *Flags) (Options, error) {
	name := cmp.Or(flags.provider(), o.Provider)
	options := o.at(cmp.Or(name, openAIProvider))
	if name == "" && o.BaseURL == "" && !flags.set.Changed("base-url") {
		options = o.implied(cmp.Or(flags.model(), options.Model))
	}
	if options.Model == "" && o.Provider == "" && o.Model != "" && o.BaseURL == "" && o.providerFor(o.Model) == options.Provider {
		options.Model, options.ContextWindow = o.Model, cmp.Or(options.ContextWindow, o.ContextWindow)
	}
	if err := flags.apply(options); err != nil {
		return Options{}, err
	}
	options.settleProtocol(name != "")
	return *options, options.check()
}

// implied returns config.toml's options for the provider that a model leads to.
func (o *Options) implied(model string) *Options {
	name := o.providerFor(model)
	options := o.at(cmp.Or(name, openAIProvider))
	options.inferred, options.unplaced = true, name == ""
	if options.Model == o.Model && o.Model != "" && o.providerFor(o.Model) != name {
		options.ContextWindow = options.profile().ContextWindow // the file's is for another vendor's model
	}
	if model == o.Model && options.Model != model { // the file's model chose the provider, so its profile cannot replace it
		options.Model, options.ContextWindow = model, cmp.Or(options.ContextWindow, o.ContextWindow)
	}
	return options
}

const efforts = "none|minimal|low|medium|high|xhigh|max"

// check names a setting by its flag, without the dashes, which also reads as its key.
func (o *Options) check() error {
	for _, bound := range []struct {
		name   string
		broken bool
		rule   string
	}{
		{"max-turns", o.MaxTurns < 0, "cannot be negative; 0 means no limit"},
		{"max-tool-calls", o.MaxToolCalls < 0, "cannot be negative; 0 means no limit"},
		{"max-tokens", o.MaxTokens < 0, "cannot be negative; 0 means no limit"},
		{"max-cost", !isAmount(o.MaxCost), "must be a number, and not negative; 0 means no limit"},
		{"max-output-tokens", o.MaxOutputTokens < 0, "cannot be negative; 0 leaves it to the server"},
		{"reasoning-effort", !slices.Contains(strings.Split("|"+efforts, "|"), o.ReasoningEffort), "takes one of " + strings.ReplaceAll(efforts, "|", ", ")},
		{"first-byte-timeout", o.FirstByteTimeout.Duration < 0, "cannot be negative; 0 means no limit"},
		{"idle-timeout", o.IdleTimeout.Duration < 0, "cannot be negative; 0 means no limit"},
		{"context-window", o.ContextWindow < 0, "cannot be negative"},
		{"timeout", o.Timeout.Duration < 0, "cannot be negative; 0 means no deadline"},
		{"max-tool-output-bytes", o.MaxToolOutputBytes <= 0, "must be a size above zero, such as 32KiB"},
		{"max-memory", o.MaxMemory < 64<<10, "must hold at least one 64KiB page; give a unit, as in 256MiB"},
		{"max-guest-time", o.MaxGuestTime.Duration < time.Millisecond, "must be at least 1ms"},
		{"mode", o.Mode == "", "is empty; it takes read-only, workspace or ask"},
		{"workspace", o.Workspace == "", "is empty; name a folder"},
	} {
		if bound.broken {
			return errors.New(bound.name + " " + bound.rule)
		}
	}
	for _, entry := range o.Env {
		if name, _, hasValue := strings.Cut(entry, "="); hasValue || name == "" {
			return fmt.Errorf("env takes the name of a variable, with no value: export it, and pass --env %s", cmp.Or(name, "NAME"))
		}
	}
	return cmp.Or(o.checkProviders(), o.checkAgents(), o.policy().Check())
}

func (o *Options) policy() tool.Policy { return tool.Policy{Mode: tool.Mode(o.Mode), Rules: o.Rules} }

// Settings returns what the host keeps with the run. It holds no credentials.
func (o *Options) Settings() host.Settings {
	s := o.stored
	s.Workspace, s.Model, s.ContextWindow = o.Workspace, o.model(), o.ContextWindow
	s.Temperature, s.MaxOutputTokens, s.ReasoningEffort = nil, o.MaxOutputTokens, o.ReasoningEffort
	if o.Temperature.Given {
		s.Temperature = new(o.Temperature.Value)
	}
	s.Policy, s.Env, s.Labels = o.policy(), o.Env, o.labels()
	s.Policy.Rules = o.guardMCPFiles(s.Policy.Rules)
	s.Sandbox = host.Sandbox{Off: !o.Sandbox.On, Network: o.Network, AllowRead: o.AllowRead, AllowWrite: o.AllowWrite}
	o.addTerms(&s)

	limits := &s.Limits
	limits.MaxTurns, limits.MaxToolCalls = cmp.Or(o.MaxTurns, host.Unlimited), cmp.Or(o.MaxToolCalls, host.Unlimited)
	limits.MaxTokens = budget(o.MaxTokens, limits.MaxTokens, host.Unlimited)
	limits.MaxCost = budget(o.MaxCost, limits.MaxCost, host.Unlimited)
	limits.Timeout, limits.MaxGuestTime = o.Timeout.Duration, o.MaxGuestTime.Duration
	limits.MaxToolOutputBytes, limits.MaxMemory = int(o.MaxToolOutputBytes), int64(o.MaxMemory)
	return s
}

// budget spells out that a stored budget is lifted, as the host takes zero to mean unchanged.
func budget[T int | float64](wanted, stored, unlimited T) T {
	if wanted == 0 && stored != 0 {
		return unlimited
	}
	return wanted
}

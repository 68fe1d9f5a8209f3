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

// Options are the choices that shape a run. A field's tags give its key in
// config.toml, its flag and its stored form, as the type setting describes.
type Options struct {
	Workspace string `toml:"-" flag:"workspace" short:"C" stored:"Workspace" kept:"yes" help:"work in {DIR}, the only folder that tools may change"`
	Draft     bool   `toml:"draft" stored:"Draft" kept:"yes" help:"work on a private copy, until rssrun apply"`

	// A run keeps a profile by name only, since it may hold secrets.
	Provider      string `toml:"provider" label:"provider" help:"the {NAME} of a protocol such as openai, a preset such as ollama, or a profile; by default the model's vendor"`
	Model         string `toml:"model" stored:"Model" help:"the model's {NAME}; see rssrun models"`
	BaseURL       string `toml:"base_url" label:"base_url" help:"the server's {URL}, if it is not the provider's usual one"`
	Script        string `toml:"script" path:"yes" label:"script" help:"play the model's answers from a TOML {FILE}"`
	ContextWindow int    `toml:"context_window" stored:"ContextWindow" help:"the model's window, in {TOKENS}"`

	Profiles         map[string]Profile `toml:"profile"`
	Temperature      Temperature        `toml:"temperature" stored:"Temperature" help:"the sampling temperature, a {NUMBER} such as 0 or 0.7"`
	MaxOutputTokens  int                `toml:"max_output_tokens" stored:"MaxOutputTokens" zero:"leaves it to the server" help:"cap each answer at {N} tokens"`
	ReasoningEffort  string             `toml:"reasoning_effort" stored:"ReasoningEffort" help:"the {LEVEL} of thought: none|minimal|low|medium|high|xhigh|max"`
	FirstByteTimeout Duration           `toml:"first_byte_timeout" label:"first_byte_timeout" zero:"means no limit" help:"the {TIME} to wait for an answer to begin; 0 is no limit"`
	IdleTimeout      Duration           `toml:"idle_timeout" label:"idle_timeout" zero:"means no limit" help:"the {TIME} that an answer may stall; 0 is no limit"`

	Mode       string      `toml:"mode" stored:"Policy.Mode" kept:"yes" help:"refuse changes, allow them in the workspace, or ask about each: {read-only|workspace|ask}"`
	Rules      []tool.Rule `toml:"rule"`
	Hooks      []Hook      `toml:"hook"`
	Sandbox    Switch      `toml:"sandbox" stored:"Sandbox.Off" kept:"yes" help:"confine commands; off gives them all of your authority"`
	Network    bool        `toml:"network" stored:"Sandbox.Network" kept:"yes" help:"let commands use the network"`
	AllowHosts []string    `toml:"allow_hosts" flag:"allow-host" commas:"yes" stored:"Sandbox.AllowHosts" kept:"yes" help:"let commands and fetches reach {HOST[:PORT]}, *.DOMAIN, or packages; can be repeated"`
	Publish    []int       `toml:"publish" stored:"Sandbox.Publish" kept:"yes" help:"forward {PORT} of your loopback to a server in the sandbox; can be repeated"`
	AllowRead  []string    `toml:"allow_read" path:"yes" stored:"Sandbox.AllowRead" kept:"yes" help:"let commands read {PATH} too; can be repeated"`
	AllowWrite []string    `toml:"allow_write" path:"yes" stored:"Sandbox.AllowWrite" kept:"yes" help:"let commands change {PATH} too; can be repeated"`
	Env        []string    `toml:"env" commas:"yes" stored:"Env" kept:"yes" help:"let commands see the variable {NAME}; can be repeated"`

	Credentials []Credential `toml:"credential"`

	MaxCommandMemory Size `toml:"max_command_memory" stored:"Sandbox.MaxMemory" kept:"yes" help:"limit all commands' memory to {SIZE}; 0 is three quarters of the machine's"`
	MaxTempSize      Size `toml:"max_temp_size" stored:"Sandbox.MaxTempSize" kept:"yes" help:"limit commands' temporary files to {SIZE}; 0 is up to 16GiB"`
	MaxProcesses     int  `toml:"max_processes" stored:"Sandbox.MaxProcesses" kept:"yes" help:"let commands have {N} processes and threads; 0 is 4096"`

	Checkpoints       Switch `toml:"checkpoints" stored:"Checkpoints.Off" kept:"yes" help:"keep what a run changes, for diff and undo"`
	MaxCheckpointSize Size   `toml:"max_checkpoint_size" stored:"Checkpoints.MaxSize" help:"limit all runs' checkpoints to {SIZE}; 0 is 5GiB"`

	MCP       map[string]mcp.Server `toml:"mcp"`
	MCPConfig []string              `toml:"mcp_config" label:"mcp_config" kept:"yes" help:"offer the tools of the MCP servers in a JSON {FILE}; can be repeated"`
	Agents    []string              `toml:"agents" flag:"agent" label:"agents" kept:"yes" help:"let the loop spawn an agent, given as {NAME=PROGRAM}; can be repeated"`

	MaxTurns           int      `toml:"max_turns" stored:"Limits.MaxTurns" zero:"means no limit" help:"allow {N} model calls; 0 is no limit"`
	MaxToolCalls       int      `toml:"max_tool_calls" stored:"Limits.MaxToolCalls" zero:"means no limit" help:"allow {N} tool calls; 0 is no limit"`
	MaxTokens          int      `toml:"max_tokens" stored:"Limits.MaxTokens" zero:"means no limit" help:"allow {N} tokens in the whole run; 0 is no limit"`
	MaxCost            float64  `toml:"max_cost" stored:"Limits.MaxCost" help:"spend about this {AMOUNT} at most, in US dollars or at the profile's prices; 0 is no limit"`
	Timeout            Duration `toml:"timeout" stored:"Limits.Timeout" zero:"means no deadline" help:"end the run after this {TIME}, such as 10m"`
	MaxToolOutputBytes Size     `toml:"max_tool_output_bytes" stored:"Limits.MaxToolOutputBytes" help:"show the model this {SIZE} of a result, and store the rest"`
	MaxMemory          Size     `toml:"max_memory" stored:"Limits.MaxMemory" help:"limit the loop's memory to {SIZE}"`
	MaxGuestTime       Duration `toml:"max_guest_time" stored:"Limits.MaxGuestTime" help:"the {TIME} that the loop may compute between two calls"`

	Server Server `toml:"server"`

	// Dirs are the folders that these options were read for.
	Dirs Dirs `toml:"-"`

	// stored is the run that these options restore, for the settings that have no option.
	stored host.Settings
	// flags are those that were laid over these options, if any.
	flags *Flags
	// file is config.toml alone, from which another provider's options are made. It is nil in those themselves.
	file *Options
	// inferred is true if the user chose no provider and no URL, so that the model
	// did, and unknownVendor if that model's name leads nowhere.
	inferred, unknownVendor bool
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
		Checkpoints:        Switch{On: true},
		MaxTurns:           limits.MaxTurns,
		MaxToolCalls:       limits.MaxToolCalls,
		MaxToolOutputBytes: Size(limits.MaxToolOutputBytes),
		MaxMemory:          Size(limits.MaxMemory),
		MaxGuestTime:       Duration{limits.MaxGuestTime},
		Server:             defaultServer(),
	}
}

// Demo returns the options of the demo, which ignores the user's configuration.
func Demo(workspace string, sandbox Switch) Options {
	options := defaults()
	options.Workspace, options.Sandbox, options.Provider, options.Model = workspace, sandbox, DemoProvider, scriptProvider
	options.Mode = "" // the host's default
	return options
}

// Load is [Resolve] in the user's own folders. Flags may be nil.
func Load(flags *Flags) (Options, error) {
	dirs, err := FindDirs()
	if err != nil {
		return Options{}, err
	}
	return Resolve(dirs, cmp.Or(flags, newFlags(&Options{})))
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
	options.Provider, options.Dirs = "", dirs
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
	options.inferred, options.unknownVendor = true, name == ""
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
		{"max-cost", !isAmount(o.MaxCost), "must be a number, and not negative; 0 means no limit"},
		{"reasoning-effort", !slices.Contains(strings.Split("|"+efforts, "|"), o.ReasoningEffort), "takes one of " + strings.ReplaceAll(efforts, "|", ", ")},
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
	return cmp.Or(checkNotNegative(o), o.checkProviders(), o.checkAgents(), o.checkNetwork(), o.checkCredentials(), host.CheckHooks(o.hooks()), tool.Policy{Mode: tool.Mode(o.Mode), Rules: o.Rules}.Check())
}

package server

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/tool"
)

const maxRules, maxRuleBytes, maxHosts = 100, 1024, 100

// A narrowing is what a request takes away from the server's settings.
type narrowing struct {
	Model   string      `json:"model,omitempty"`
	Mode    tool.Mode   `json:"mode,omitempty"`
	Rules   []tool.Rule `json:"rules,omitempty"`
	Sandbox string      `json:"sandbox,omitempty"`
	Network *bool       `json:"network,omitempty"`
	// AllowHosts is a pointer, so that an empty list is kept when the request is encoded.
	AllowHosts *[]string `json:"allow_hosts,omitempty"`

	MaxTurns           *int     `json:"max_turns,omitempty"`
	MaxToolCalls       *int     `json:"max_tool_calls,omitempty"`
	MaxTokens          *int     `json:"max_tokens,omitempty"`
	MaxCost            *float64 `json:"max_cost,omitempty"`
	MaxToolOutputBytes *int     `json:"max_tool_output_bytes,omitempty"`
	MaxMemory          *int64   `json:"max_memory,omitempty"`
	Timeout            string   `json:"timeout,omitempty"`
	MaxGuestTime       string   `json:"max_guest_time,omitempty"`
}

func tooWide(format string, args ...any) error {
	return refuse(http.StatusForbidden, format+"; a request can only narrow what the server allows", args...)
}

func (n *narrowing) apply(settings host.Settings, models []string) (host.Settings, error) {
	if n.Model != "" && n.Model != settings.Model {
		if offered := modelsOf(settings, models); !slices.Contains(offered, n.Model) {
			return settings, tooWide("model %.80q is not among %s", n.Model, strings.Join(offered, ", "))
		}
		settings.Model, settings.ContextWindow, settings.Fallbacks = n.Model, 0, nil
	}
	err := cmp.Or(n.narrowPolicy(&settings.Policy), n.narrowSandbox(&settings.Sandbox), n.narrowLimits(&settings.Limits))
	return settings, err
}

func (n *narrowing) narrowPolicy(policy *tool.Policy) error {
	if len(n.Rules) > maxRules || slices.ContainsFunc(n.Rules, func(rule tool.Rule) bool { return len(rule.String()) > maxRuleBytes }) {
		return invalid("a request may have %d rules, of %d bytes each", maxRules, maxRuleBytes)
	}
	if err := (tool.Policy{Mode: n.Mode, Rules: n.Rules}).Check(); err != nil {
		return invalid("%.300s", err.Error())
	}
	if n.Mode != "" && isWider(n.Mode, policy.Mode) {
		return tooWide("mode %s is wider than %s", n.Mode, policy.Mode)
	}
	for i, rule := range n.Rules {
		if rule.Verdict == tool.Allow {
			return tooWide("rule %d allows something", i+1)
		}
		if filepath.IsAbs(rule.Path) {
			return invalid("rule %d: give its path from the workspace", i+1)
		}
	}
	if n.Mode == tool.ReadOnlyMode {
		*policy = policy.ReadOnly()
	}
	policy.Mode, policy.Rules = cmp.Or(n.Mode, policy.Mode), slices.Concat(policy.Rules, n.Rules)
	return nil
}

func isWider(mode, than tool.Mode) bool {
	byWidth := []tool.Mode{tool.ReadOnlyMode, tool.AskMode, tool.WorkspaceMode}
	return slices.Index(byWidth, cmp.Or(mode, tool.WorkspaceMode)) > slices.Index(byWidth, cmp.Or(than, tool.WorkspaceMode))
}

func (n *narrowing) narrowSandbox(sandbox *host.Sandbox) error {
	hasNetwork := sandbox.Network || sandbox.Off
	switch {
	case n.Sandbox == "on":
		sandbox.Off = false
	case n.Sandbox == "off" && !sandbox.Off:
		return tooWide("the sandbox is on")
	case n.Sandbox != "off" && n.Sandbox != "":
		return invalid(`sandbox is "on" or "off"`)
	}
	switch {
	case n.Network == nil:
	case *n.Network && !hasNetwork:
		return tooWide("commands have no network")
	case !*n.Network && sandbox.Off:
		return invalid(`only the sandbox can keep commands off the network; add "sandbox": "on"`)
	default:
		sandbox.Network = *n.Network
	}
	sandbox.Publish = nil // runs would compete for the ports
	return n.narrowHosts(sandbox, hasNetwork)
}

// narrowHosts takes a request's hosts in place of the server's, or of its whole network.
func (n *narrowing) narrowHosts(sandbox *host.Sandbox, hasNetwork bool) error {
	if n.AllowHosts == nil {
		if n.Network != nil && !*n.Network {
			sandbox.AllowHosts = nil
		}
		return nil
	}
	hosts := *n.AllowHosts
	switch {
	case len(hosts) > maxHosts:
		return invalid("a request may have %d hosts", maxHosts)
	case sandbox.Off:
		return invalid(`only the sandbox can keep commands to allow_hosts; add "sandbox": "on"`)
	case n.Network != nil && *n.Network:
		return invalid(`"network": true allows every host; drop it, or drop allow_hosts`)
	}
	if err := egress.Check(hosts); err != nil {
		return invalid("allow_hosts: %.300s", err.Error())
	}
	for _, entry := range hosts {
		if !hasNetwork && !egress.Covers(sandbox.AllowHosts, entry) {
			return tooWide("commands may not reach %.300q", entry)
		}
	}
	sandbox.Network, sandbox.AllowHosts = false, hosts
	return nil
}

func (n *narrowing) narrowLimits(limits *host.Limits) error {
	usual := host.DefaultLimits()
	return cmp.Or(
		lower("max_turns", &limits.MaxTurns, usual.MaxTurns, n.MaxTurns),
		lower("max_tool_calls", &limits.MaxToolCalls, usual.MaxToolCalls, n.MaxToolCalls),
		lower("max_tokens", &limits.MaxTokens, usual.MaxTokens, n.MaxTokens),
		lower("max_cost", &limits.MaxCost, usual.MaxCost, n.MaxCost),
		lower("max_tool_output_bytes", &limits.MaxToolOutputBytes, usual.MaxToolOutputBytes, n.MaxToolOutputBytes),
		lower("max_memory", &limits.MaxMemory, usual.MaxMemory, n.MaxMemory),
		shorten("timeout", &limits.Timeout, usual.Timeout, n.Timeout),
		shorten("max_guest_time", &limits.MaxGuestTime, usual.MaxGuestTime, n.MaxGuestTime),
	)
}

// lower sets a limit to what is asked. As on the command line, asking for 0 is asking for none.
func lower[T ~int | ~int64 | ~float64](name string, limit *T, usual T, asked *T) error {
	granted := cmp.Or(*limit, usual)
	switch {
	case asked == nil:
	case *asked < 0:
		return invalid("%s cannot be negative", name)
	case granted > 0 && (*asked == 0 || *asked > granted):
		return tooWide("%s must be above 0, and %v at most", name, granted)
	case *asked > 0:
		*limit = *asked
	}
	return nil
}

func shorten(name string, limit *time.Duration, usual time.Duration, asked string) error {
	if asked == "" {
		return nil
	}
	span, err := time.ParseDuration(asked)
	if err != nil {
		return invalid(`%s is a time with a unit, such as "90s" or "10m"`, name)
	}
	return lower(name, limit, usual, &span)
}

package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
	"github.com/rssrun/rssrun/tool"
)

// Settings are kept with a run, so they never hold a key.
type Settings struct {
	// Workspace is the only tree that tools may change. The default is the current folder.
	Workspace string `json:"workspace"`
	Model     string `json:"model"`
	// Fallbacks are models of the same provider, tried in order while Model is unavailable.
	Fallbacks []string `json:"fallbacks,omitempty"`
	// CheaperModel takes over for the last fifth of Limits.MaxCost.
	CheaperModel string `json:"cheaper_model,omitempty"`
	// Service names who serves the models, as package [catalog] does, to settle their
	// default windows and prices. If it is empty, only proprietary models such as
	// claude-* and gpt-* have any. With [catalog.Local], none does.
	Service string `json:"service,omitempty"`
	// Prices are by model. The one for "" stands for any other. A model that has
	// neither costs its [provider.ListPrice], in US dollars.
	Prices map[string]provider.Price `json:"prices,omitempty"`
	Rate   Rate                      `json:"rate,omitzero"`

	// These three apply where the loop does not set them, and are not sent if unset.
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	ReasoningEffort string   `json:"reasoning_effort,omitempty"`

	// ContextWindow is the model's window in tokens. The default is from [catalog.Limits].
	ContextWindow int `json:"context_window,omitempty"`
	// Paths, if any, are the only parts of the workspace that the run can read or
	// change, as clean relative paths. It then has only the four file tools.
	Paths   []string    `json:"paths,omitempty"`
	Policy  tool.Policy `json:"policy,omitzero"`
	Sandbox Sandbox     `json:"sandbox,omitzero"`
	// Env names the host's environment variables that commands also get. The
	// value of one that is named like a secret is redacted.
	Env    []string `json:"env,omitempty"`
	Limits Limits   `json:"limits"`
	// Labels are the caller's own notes, such as how to reach the provider again.
	Labels map[string]string `json:"labels,omitempty"`
}

// Sandbox widens what commands may reach. With the zero value they write only
// to the workspace, read only the system and its toolchains, and have no network.
type Sandbox struct {
	// Off runs commands with all of the user's authority.
	Off        bool     `json:"off,omitempty"`
	Network    bool     `json:"network,omitempty"`
	AllowRead  []string `json:"allow_read,omitempty"`
	AllowWrite []string `json:"allow_write,omitempty"`
}

// Unlimited lifts MaxTurns, MaxToolCalls, MaxTokens, MaxCost or Timeout.
const Unlimited = -1

// Limits bound a run. A zero field takes its value from [DefaultLimits].
type Limits struct {
	MaxTurns     int `json:"max_turns"`
	MaxToolCalls int `json:"max_tool_calls"`
	// MaxTokens and MaxCost are checked before each model call, against an estimate
	// of its input, so the last answer can take a run past them.
	MaxTokens int     `json:"max_tokens,omitempty"`
	MaxCost   float64 `json:"max_cost,omitempty"`
	// Timeout sets a wall-clock deadline, once, when the run starts.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// MaxToolOutputBytes is what the model sees of one result. The rest goes to an artifact.
	MaxToolOutputBytes int `json:"max_tool_output_bytes"`
	// MaxMemory is the guest's memory in bytes.
	MaxMemory int64 `json:"max_memory"`
	// MaxGuestTime is how long the guest may compute between two bridge calls.
	MaxGuestTime time.Duration `json:"max_guest_time_ns"`
}

const (
	minToolOutputBytes = 512 // room for an error, an exit status and an artifact's address
	maxToolOutputBytes = 16 << 20
)

// DefaultLimits returns the limits of a run that sets none.
func DefaultLimits() Limits {
	return Limits{
		MaxTurns:           200,
		MaxToolCalls:       1000,
		MaxToolOutputBytes: 32 << 10,
		MaxMemory:          256 << 20,
		MaxGuestTime:       10 * time.Second,
	}
}

// or fills the zero fields of l from base.
func (l Limits) or(base Limits) Limits {
	return Limits{
		MaxTurns:           cmp.Or(l.MaxTurns, base.MaxTurns),
		MaxToolCalls:       cmp.Or(l.MaxToolCalls, base.MaxToolCalls),
		MaxTokens:          cmp.Or(l.MaxTokens, base.MaxTokens),
		MaxCost:            cmp.Or(l.MaxCost, base.MaxCost),
		Timeout:            cmp.Or(l.Timeout, base.Timeout),
		MaxToolOutputBytes: cmp.Or(l.MaxToolOutputBytes, base.MaxToolOutputBytes),
		MaxMemory:          cmp.Or(l.MaxMemory, base.MaxMemory),
		MaxGuestTime:       cmp.Or(l.MaxGuestTime, base.MaxGuestTime),
	}
}

func (s *Settings) check() error {
	limits := s.Limits
	switch {
	case limits.MaxTurns < Unlimited, limits.MaxToolCalls < Unlimited, limits.Timeout < Unlimited,
		limits.MaxMemory < 0, limits.MaxGuestTime < 0, s.ContextWindow < 0, s.MaxOutputTokens < 0,
		limits.MaxTokens < Unlimited, limits.MaxCost < Unlimited, s.Rate.RequestsPerMinute < 0, s.Rate.TokensPerMinute < 0:
		return errors.New("a limit cannot be negative")
	case limits.MaxToolOutputBytes < minToolOutputBytes, limits.MaxToolOutputBytes > maxToolOutputBytes:
		return fmt.Errorf("the tool output limit is %d bytes, and must be between %d and %d",
			limits.MaxToolOutputBytes, minToolOutputBytes, maxToolOutputBytes)
	}
	for model, price := range s.Prices {
		if err := price.Check(); err != nil {
			return fmt.Errorf("the price of %q: %w", model, err)
		}
	}
	for i, model := range slices.Concat([]string{s.CheaperModel, s.Model}, s.Fallbacks) {
		if _, priced := s.price(model); limits.MaxCost > 0 && !priced && (i > 0 || model != "") {
			return fmt.Errorf("a cost budget needs a price for model %q", model)
		}
	}
	return s.Policy.Check()
}

func (s *Settings) price(model string) (provider.Price, bool) {
	for _, name := range []string{model, ""} {
		if price, ok := s.Prices[name]; ok {
			return price, true
		}
	}
	return provider.ListPrice(s.Service, model)
}

// listedWindow is the model's window according to the catalog, or 0.
func (s *Settings) listedWindow() int {
	window, _ := catalog.Limits(s.Service, s.Model)
	return window
}

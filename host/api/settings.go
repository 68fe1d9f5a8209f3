package api

import (
	"time"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// Settings are kept with a run, so they never hold a key.
type Settings struct {
	// Workspace is the only tree that tools may change. If it is empty, the run has
	// no file or command tools, only those of its task.
	Workspace string `json:"workspace"`
	// Draft has the run work on a private copy of Workspace, which does not change until Host.Apply. A run that
	// continues or resumes one with a draft stays in that draft whatever this says, and a fork gets a copy of it.
	Draft bool   `json:"draft,omitempty"`
	Model string `json:"model"`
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
	// Hooks are commands that run round tool calls and at the finish. They need a Workspace.
	Hooks []Hook `json:"hooks,omitempty"`
	// Checkpoints let the changes to Workspace be taken back.
	Checkpoints Checkpoints `json:"checkpoints,omitzero"`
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

	// MaxMemory bounds the bytes that a run's commands use together; past it, the largest
	// is killed. The default is three quarters of the machine's or container's memory.
	MaxMemory int64 `json:"max_memory,omitempty"`
	// MaxTempSize bounds the bytes in their temporary and home folders. The default
	// is 16 GiB, or half of the disk's free space if that is less.
	MaxTempSize int64 `json:"max_temp_size,omitempty"`
	// MaxProcesses bounds their processes and threads together. The default is 4,096.
	MaxProcesses int `json:"max_processes,omitempty"`

	// AllowHosts are those that commands may reach through the host's proxy, by HTTP or HTTPS. Each is
	// HOST, HOST:PORT, *.DOMAIN, or "packages" for the user's package registries. A name that leads
	// to a private address needs that address allowed too. Network makes this and Publish needless.
	AllowHosts []string `json:"allow_hosts,omitempty"`
	// Publish lists ports of the run's loopback that also answer on the host's 127.0.0.1,
	// from the run's first command on. One that is taken gives a warning. Children publish none.
	Publish []int `json:"publish,omitempty"`
}

// Checkpoints are on by default. They are kept in the host's StateDir, on this machine only.
type Checkpoints struct {
	// Off keeps nothing, so the run's changes cannot be shown or undone.
	Off bool `json:"off,omitempty"`
	// MaxSize bounds the checkpoints of all runs of the same owner, in bytes. The default is
	// [DefaultMaxCheckpointSize]. The oldest are freed to make room, and an effect
	// is refused if the workspace does not fit even so.
	MaxSize int64 `json:"max_size,omitempty"`
}

// DefaultMaxCheckpointSize is 5 GiB.
const DefaultMaxCheckpointSize = 5 << 30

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

// A Rate is shared by all the runs of a store that give the same Key, in any
// process. A minute's worth can be used at once. Zero is no limit.
type Rate struct {
	Key               string `json:"key,omitempty"`
	RequestsPerMinute int    `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int    `json:"tokens_per_minute,omitempty"`
}

package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/tool"
)

// gitPatience is how long a start waits for git in a huge repository.
const gitPatience = time.Second

// An environment is what a run found at its start. docs/guest-interface.md lists the values.
type environment struct {
	Date string    `json:"date"`
	Mode tool.Mode `json:"mode"`

	// These are empty if the run has no commands.
	Shell        string   `json:"shell"`
	Sandbox      string   `json:"sandbox"`
	Network      string   `json:"network"`
	AllowedPaths []string `json:"allowed_paths"`

	GitStatus    repository.Status `json:"git_status"`
	GitBranch    string            `json:"git_branch"`
	GitCommit    string            `json:"git_commit"`
	GitOperation string            `json:"git_operation"`
}

// surveyEnvironment starts on git, and leaves the rest to a function that waits for it.
func (r *Run) surveyEnvironment(ctx context.Context, settings *Settings, skipGit bool) (wait func() *environment) {
	states := make(chan repository.State, 1)
	go func(b *toolbox) { states <- b.gitState(ctx, skipGit) }(r.tools)
	return func() *environment {
		e := &environment{Date: time.Now().Format(time.DateOnly), Mode: cmp.Or(settings.Policy.Mode, tool.WorkspaceMode), AllowedPaths: []string{}}
		if terminal, known := r.tools.registry.Spec("terminal"); known && settings.Policy.Admit(terminal) == nil {
			e.Shell = r.tools.commands.Shell()
			e.describeSandbox(settings.Sandbox, r.host.sandboxTier)
		}
		git := <-states
		e.GitStatus, e.GitBranch, e.GitCommit, e.GitOperation = git.Status, plainName(r.redactor.String(git.Branch)), git.Commit, git.Operation
		return e
	}
}

func (e *environment) describeSandbox(box Sandbox, tier func() sandbox.Tier) {
	switch {
	case box.Off:
		e.Sandbox, e.Network = "off", "host"
		return
	case tier() == sandbox.TierNone:
		e.Sandbox, e.Network = "unavailable", "none"
		return
	case box.Network:
		e.Network = "host"
	case tier() == sandbox.TierNamespaces:
		e.Network = "loopback"
	default:
		e.Network = "none"
	}
	e.Sandbox, e.AllowedPaths = "on", append(e.AllowedPaths, slices.Concat(box.AllowRead, box.AllowWrite)...)
}

func (b *toolbox) gitState(ctx context.Context, skipGit bool) repository.State {
	if b.repository == nil {
		return repository.State{Status: "none"}
	}
	if slices.ContainsFunc(b.boundary.rules, func(rule tool.Rule) bool { return rule.BindsReads() && rule.Covers(b.repository.Top, ".git/HEAD") }) {
		return repository.State{Status: repository.Unknown}
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	if skipGit {
		cancel() // which leaves what the files say
	}
	return b.repository.State(ctx)
}

// plainName makes untrusted text one short word that can stand in quotes.
func plainName(name string) string {
	return fmt.Sprintf("%.80s", strings.Map(func(c rune) rune {
		if !unicode.IsGraphic(c) || unicode.IsSpace(c) || strings.ContainsRune("\"`<>\\", c) {
			return '?'
		}
		return c
	}, name))
}

package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/repository"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/tool"
)

// gitTimeout is how long a start waits for git in a huge repository.
const gitTimeout = time.Second

// Survey describes the run's environment. It asks git in the background, and wait returns the result.
func (w *Workspace) Survey(ctx context.Context, given *api.Settings, skipGit bool) (wait func() *wire.Environment) {
	states := make(chan repository.State, 1)
	go func() { states <- w.gitState(ctx, skipGit) }()
	return func() *wire.Environment {
		e := &wire.Environment{Date: time.Now().Format(time.DateOnly), Mode: string(cmp.Or(given.Policy.Mode, tool.WorkspaceMode)), AllowedPaths: []string{}}
		if terminal, known := w.Tools.Spec("terminal"); known && w.commands != nil && given.Policy.Admit(terminal) == nil {
			e.Shell = w.commands.Shell()
			describeSandbox(e, *sandboxIn(given.Policy.Mode, &given.Sandbox), w.host.SandboxTier)
			if w.gate != nil && e.Sandbox == "on" {
				e.AllowedHosts = w.gate.Allowed()
			}
		}
		git := <-states
		e.GitStatus, e.GitBranch, e.GitCommit, e.GitOperation = string(git.Status), plainName(w.redactor.String(git.Branch)), git.Commit, git.Operation
		return e
	}
}

func describeSandbox(e *wire.Environment, box api.Sandbox, tier func() sandbox.Tier) {
	switch {
	case box.Off:
		e.Sandbox, e.Network = "off", "host"
		return
	case tier() == sandbox.TierNone:
		e.Sandbox, e.Network = "unavailable", "none"
		return
	case box.Network:
		e.Network = "host"
	case tier() == sandbox.TierSeatbelt:
		e.Network = "none"
	default:
		e.Network = "loopback"
	}
	e.Sandbox, e.AllowedPaths = "on", append(e.AllowedPaths, slices.Concat(box.AllowRead, box.AllowWrite)...)
}

func (w *Workspace) gitState(ctx context.Context, skipGit bool) repository.State {
	if w.repository == nil {
		return repository.State{Status: "none"}
	}
	if slices.ContainsFunc(w.boundary.rules, func(rule tool.Rule) bool { return rule.BindsReads() && rule.Covers(w.repository.Top, ".git/HEAD") }) {
		return repository.State{Status: repository.Unknown}
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	if skipGit {
		cancel() // which leaves what the files say
	}
	return w.repository.State(ctx)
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

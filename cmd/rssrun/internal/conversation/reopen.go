package conversation

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// Reopen is [New] for the stored conversation whose newest run is last. It has that run's workspace,
// mode, rules and grants, but for the flags that base was settled from: see [config.ResolveAfter].
func Reopen(ctx context.Context, h *host.Host, base config.Options, last string, progress Progress) (*Conversation, error) {
	stored, err := h.Settings(ctx, last)
	if err != nil {
		return nil, err
	}
	options, err := base.After(stored)
	if err != nil {
		return nil, err
	}
	c, err := New(h, options, last, progress)
	if err == nil {
		c.Task.UserRules = filepath.Join(options.Dirs.Config, "AGENTS.md")
	}
	return c, err
}

// Mode returns the mode of later runs.
func (c *Conversation) Mode() tool.Mode {
	return cmp.Or(c.Task.Settings.Policy.Mode, tool.WorkspaceMode)
}

// SetMode changes the mode of later runs, and of the last one if it is carried on. A live run keeps its own.
func (c *Conversation) SetMode(mode tool.Mode) error {
	if mode == "" {
		return errors.New("name a mode: read-only, workspace or ask")
	}
	if err := (tool.Policy{Mode: mode}).Check(); err != nil {
		return err
	}
	c.Options.Mode, c.Task.Settings.Policy.Mode = string(mode), mode
	c.applyToSession()
	return nil
}

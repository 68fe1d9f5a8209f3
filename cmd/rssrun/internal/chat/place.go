package chat

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

const listedConversations = 200

// folder is where the model's files are, and so where the person's paths and commands start.
func (c *chat) folder() string {
	workspace, _ := filepath.Abs(c.Options.Workspace) // it fails only with no current folder, and then so does a run
	return cmp.Or(c.draft, workspace)
}

// findPlace takes in what the last run left. With no such run, it returns nothing.
func (c *chat) findPlace(ctx context.Context) (info host.Info, err error) {
	if c.window, c.draft = nil, ""; c.Last() == "" {
		return info, nil
	}
	if info, err = c.Host.Info(ctx, c.Last()); err == nil && info.Outcome != nil {
		c.window, c.draft = info.Outcome.Context, info.Outcome.Draft
	}
	return info, err
}

// showPlace says where the conversation stands.
func (c *chat) showPlace(ctx context.Context) error {
	info, err := c.findPlace(ctx)
	if err != nil || c.Last() == "" {
		return err
	}
	if info.Status == journal.Running && !info.Crashed {
		return conversation.ExplainHeld(c.Last(), journal.ErrHeld)
	}
	c.screen.Note("continues run %s: %s", c.Last(), display.Line(info.Title, titleWidth))
	if info.Outcome != nil {
		c.screen.Recap(*info.Outcome)
	}
	if !info.Status.Ended() {
		c.screen.Note(unfinishedAdvice)
	}
	return nil
}

// status is the line below the prompt.
func (c *chat) status(window *host.ContextUsage) string {
	facts := []string{c.Model(), string(c.Mode()) + " mode"}
	if window != nil {
		facts = append(facts, display.Window(*window))
	}
	if len(c.ownCommands) > 0 {
		facts = append(facts, "output of "+display.Count(len(c.ownCommands), "command")+" to send")
	}
	if len(c.attached) > 0 {
		facts = append(facts, display.Count(len(c.attached), "file")+" to send")
	}
	return strings.Join(facts, " · ")
}

func (c *chat) clear(ctx context.Context, _ string) error {
	last, draft := c.Last(), c.draft
	c.Clear()
	c.ownCommands = nil
	if c.screen.Note("this is a new conversation"); last != "" {
		c.screen.Suggest("The last one is in /resume, or:", "rssrun chat --continue "+last)
	}
	if draft != "" {
		c.screen.Suggest("Its draft stays with it. To apply that:", "rssrun apply "+last)
	}
	_, err := c.findPlace(ctx)
	return err
}

func (c *chat) resume(ctx context.Context, _ string) error {
	list, err := conversation.List(ctx, c.Host, conversation.Filter{Workspace: c.Options.Workspace, Limit: listedConversations})
	if err != nil {
		return err
	}
	var choices []Choice
	for _, stored := range list {
		if stored.ID == c.Last() || slices.Contains([]string{"running", "queued", "damaged"}, stored.State()) {
			continue
		}
		facts := []string{humanize.Time(stored.Updated), display.Count(stored.Runs, "prompt")}
		if what, _ := stored.WaitsFor(); what != "" {
			facts = append(facts, "waits for "+what)
		}
		label := display.Line(stored.Topic, 200)
		if stored.Title != stored.Topic && stored.Title != "" {
			label = display.Line(stored.Topic, titleWidth) + " … " + display.Line(stored.Title, titleWidth)
		}
		choices = append(choices, newChoice(stored.ID, label, strings.Join(facts, " · ")))
	}
	if len(choices) == 0 {
		c.screen.Note("this workspace has no other conversation to go on with")
		return nil
	}
	id, err := c.choose(ctx, "Go on with which conversation?", choices)
	if id == "" {
		return err
	}
	defer c.screen.Rest()
	if err := c.Switch(ctx, id); err != nil {
		return err
	}
	c.ownCommands = nil
	return c.showPlace(ctx)
}

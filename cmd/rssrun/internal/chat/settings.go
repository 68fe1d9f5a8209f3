package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/tool"
)

func (c *chat) model(_ context.Context, name string) error {
	if name == "" {
		c.screen.Note("the model is %s", c.Model())
		return nil
	}
	if strings.Contains(name, " ") {
		return fmt.Errorf("%q is not a model's name; a space before /model makes it a prompt", name)
	}
	before := c.Options.Provider
	if err := c.SetModel(name); err != nil {
		return err
	}
	if now := c.Options.Provider; now != before {
		name += ", and the conversation goes to " + now
	}
	if c.window != nil { // its size was the other model's
		window := *c.window
		window.Window, c.window = c.Task.Settings.ContextWindow, &window
	}
	c.screen.Note("the model is now %s", name)
	c.WarnOfShutdown()
	return nil
}

func modes() []string {
	return []string{string(tool.WorkspaceMode), string(tool.AskMode), string(tool.ReadOnlyMode)}
}

func (c *chat) mode(_ context.Context, name string) error {
	if name == "next" { // never read-only, which would end the background processes in passing
		if name = string(tool.AskMode); c.Mode() == tool.AskMode {
			name = string(tool.WorkspaceMode)
		}
	}
	if name != "" {
		if err := c.SetMode(tool.Mode(name)); err != nil {
			return err
		}
	}
	c.screen.Note("the mode is %s: %s", c.Mode(), map[tool.Mode]string{
		tool.WorkspaceMode: "edits and commands run without a question",
		tool.AskMode:       "you are asked about edits and commands",
		tool.ReadOnlyMode:  "changes are refused",
	}[c.Mode()])
	return nil
}

const allowUsage = "/allow takes host NAME, read PATH, write PATH, port NUMBER, command WORDS or tool NAME"

func parseGrant(arguments string) (conversation.Grant, error) {
	kind, value, _ := strings.Cut(arguments, " ")
	switch value = strings.TrimSpace(value); {
	case value == "" && (kind == "packages" || strings.Contains(kind, ".") && !strings.ContainsAny(kind[:1], "./~")):
		return conversation.Grant{Kind: "host", Value: kind}, nil
	case value == "" || !slices.Contains(conversation.GrantKinds(), kind):
		return conversation.Grant{}, fmt.Errorf("%s; so does /revoke", allowUsage)
	case kind == "read" || kind == "write":
		if words := splitWords(value); len(words) == 1 { // it may be quoted, or dragged in
			value = words[0]
		}
	}
	return conversation.Grant{Kind: kind, Value: value}, nil
}

func (c *chat) allow(_ context.Context, arguments string) error {
	if arguments == "" {
		for _, grant := range c.Grants() {
			c.screen.Note("%-8s %s", grant.Kind, grant.Value)
		}
		c.screen.Note(allowUsage)
		return nil
	}
	grant, err := parseGrant(arguments)
	if err == nil {
		err = c.Allow(grant)
	}
	if err == nil {
		c.screen.Note("allowed for this conversation: %s %s", grant.Kind, grant.Value)
	}
	return err
}

func (c *chat) revoke(_ context.Context, arguments string) error {
	grant, err := parseGrant(arguments)
	if err == nil {
		err = c.Revoke(grant)
	}
	if err == nil {
		c.screen.Note("no longer allowed: %s %s", grant.Kind, grant.Value)
	}
	return err
}

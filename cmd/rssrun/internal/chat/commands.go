package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/journal"
)

// Help lists the commands and keys of a chat.
const Help = `/compact       shorten the conversation to a summary
/model [NAME]  show the model, or change it
/usage         show what this chat has used
/retry         carry on a run that is suspended
/help          show this
/quit          leave, as Ctrl-D does

What you enter during a run steers it. Ctrl-C cancels the run, and Alt-Enter starts a new line.`

// isCommand tells /model from a prompt that starts with a path, or with a space.
func isCommand(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	name, slash := strings.CutPrefix(word, "/")
	return slash && !strings.Contains(line, "\n") && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

func (c *chat) command(ctx context.Context, line string) error {
	words := strings.Fields(line)
	if len(words) == 2 && words[0] == "/model" {
		return c.changeModel(words[1])
	}
	switch strings.Join(words, " ") {
	case "/compact":
		return c.compact(ctx)
	case "/model":
		c.screen.Note("the model is %s", c.Model())
	case "/usage":
		runs, total := c.Usage()
		c.screen.Note("%s · %s", display.Count(runs, "run"), display.Totals(total))
	case "/retry":
		return c.retry(ctx)
	case "/help":
		c.screen.Note(Help)
	case "/quit", "/exit":
		c.leaving = true
	default:
		return fmt.Errorf("%q is not a command; /help lists them, and a space before it makes it a prompt", line)
	}
	return nil
}

func (c *chat) compact(ctx context.Context) error {
	unread, err := c.Abandon(ctx)
	if err != nil {
		return err
	}
	c.backlog = slices.Concat(unread, c.backlog)
	return c.follow(ctx, c.Compact)
}

func (c *chat) retry(ctx context.Context) error {
	err := c.follow(ctx, c.Retry)
	if errors.Is(err, journal.ErrEnded) {
		return errors.New("no run is suspended; to have another go at a prompt, press Up and enter it again")
	}
	return err
}

func (c *chat) changeModel(name string) error {
	before := c.Options.Provider
	if err := c.SetModel(name); err != nil {
		return err
	}
	if now := c.Options.Provider; now != before {
		name += ", and the conversation goes to " + now
	}
	c.screen.Note("the model is now %s", name)
	c.WarnOfShutdown()
	return nil
}

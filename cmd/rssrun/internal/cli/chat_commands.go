package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

const chatHelp = `/compact       shorten the conversation to a summary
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

func (c *conversation) command(ctx context.Context, line string) error {
	words := strings.Fields(line)
	if len(words) == 2 && words[0] == "/model" {
		return c.changeModel(words[1])
	}
	switch strings.Join(words, " ") {
	case "/compact":
		return c.compact(ctx)
	case "/model":
		c.screen.Note("the model is %s", c.model())
	case "/usage":
		c.showUsage()
	case "/retry":
		return c.retry(ctx)
	case "/help":
		c.screen.Note(chatHelp)
	case "/quit", "/exit":
		c.leaving = true
	default:
		return fmt.Errorf("%q is not a command; /help lists them, and a space before it makes it a prompt", line)
	}
	return nil
}

func (c *conversation) compact(ctx context.Context) error {
	if c.last == "" {
		return errors.New("there is no conversation to compact yet")
	}
	task := c.job.task
	task.Input, task.OutputSchema = json.RawMessage(`{"command":"compact"}`), nil
	return c.start(ctx, task)
}

// model names the provider where there is no model's name, as with a script.
func (c *conversation) model() string {
	return cmp.Or(c.job.task.Settings.Model, c.job.options.Provider)
}

func (c *conversation) changeModel(name string) error {
	before := c.job.options.Provider
	if err := c.job.choose(c.job.options.WithModel(name)); err != nil {
		return err
	}
	if now := c.job.options.Provider; now != before {
		name += ", and the conversation goes to " + now
	}
	c.screen.Note("the model is now %s", name)
	c.job.warnOfShutdown(c.screen)
	return nil
}

func (c *conversation) showUsage() {
	total := host.Event{Usage: &provider.Usage{}}
	for _, outcome := range c.outcomes {
		total.Turns += outcome.Turns
		total.ToolCalls += outcome.ToolCalls
		total.AgentTurns += outcome.AgentTurns
		if outcome.Usage != nil {
			total.Usage.Add(*outcome.Usage)
		}
	}
	c.screen.Note("%s · %s", display.Count(len(c.outcomes), "run"), display.Totals(total))
}

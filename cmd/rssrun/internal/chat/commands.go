package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/journal"
)

// A command is what a line that starts with a slash does.
type command struct {
	name      string
	arguments string // as help shows them; empty if it takes none
	help      string
	run       func(c *chat, ctx context.Context, arguments string) error
	// words complete its first argument.
	words []string
}

func commands() []command {
	return []command{
		{"/help", "", "show the commands and keys", (*chat).help, nil},
		{"/diff", "[last]", "show what the prompts, or the last one, changed", (*chat).diff, []string{"last"}},
		{"/undo", "", "take back the files of the last prompt that changed any", (*chat).undo, nil},
		{"/redo", "", "take back an /undo or a /rewind", (*chat).redo, nil},
		{"/rewind", "", "go back to before an earlier prompt", (*chat).rewind, nil},
		{"/mode", "[MODE]", "show the mode, or make it read-only, ask or workspace", (*chat).mode, modes()},
		{"/allow", "[KIND VALUE]", "list what is allowed, or allow more", (*chat).allow, conversation.GrantKinds()},
		{"/revoke", "KIND VALUE", "take back an /allow", (*chat).revoke, conversation.GrantKinds()},
		{"/model", "[NAME]", "show the model, or change it", (*chat).model, nil},
		{"/compact", "", "shorten the conversation to a summary", (*chat).compact, nil},
		{"/clear", "", "begin a new conversation", (*chat).clear, nil},
		{"/resume", "", "pick an earlier conversation of this workspace", (*chat).resume, nil},
		{"/usage", "", "show the tokens, the cost and the window", (*chat).usage, nil},
		{"/retry", "", "carry on a run that is suspended", (*chat).retry, nil},
		{"/quit", "", "leave, as Ctrl-D does", (*chat).quit, nil},
	}
}

// Help lists the commands and keys of a chat.
func Help() string {
	var help strings.Builder
	row := func(what, does string) { fmt.Fprintf(&help, "%-20s %s\n", what, does) }
	for _, command := range commands() {
		row(command.name+" "+command.arguments, command.help)
	}
	row("@FILE", "send a file with the prompt; an image needs no @")
	row("!COMMAND", "run it yourself; the model gets its output with the next prompt")
	return help.String() + `
What you enter during a run steers it, and Esc or Ctrl-C cancels the run.
Alt-Enter, or \ and Enter, starts a new line. Tab completes, Ctrl-R searches
the history, Shift-Tab turns ask mode on or off, and Esc twice rewinds.`
}

// isCommand tells /model from a prompt that starts with a path, or with a space.
func isCommand(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	name, slash := strings.CutPrefix(word, "/")
	return slash && !strings.Contains(line, "\n") && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

func findCommand(name string) (command, bool) {
	if name == "/exit" {
		name = "/quit"
	}
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return command{}, false
}

func (c *chat) command(ctx context.Context, line string) error {
	name, arguments, _ := strings.Cut(line, " ")
	command, found := findCommand(name)
	if arguments = strings.TrimSpace(arguments); !found || arguments != "" && command.arguments == "" {
		return fmt.Errorf("%q is not a command; /help lists them, and a space before it makes it a prompt", line)
	}
	return command.run(c, ctx, arguments)
}

func (c *chat) help(context.Context, string) error {
	c.screen.Note("%s", Help())
	return nil
}

func (c *chat) quit(context.Context, string) error {
	c.leaving = true
	return nil
}

func (c *chat) usage(context.Context, string) error {
	runs, total := c.Usage()
	c.screen.Note("%s · %s", display.Count(runs, "run"), display.Totals(total))
	if window := c.window; window != nil && window.Window > 0 {
		c.screen.Note("%s: about %s of %s", display.Window(*window), display.Count(window.Tokens, "token"), display.Count(window.Window, "token"))
	} else if window != nil {
		c.screen.Note("about %s, whose size is not known; --context-window gives it", display.Window(*window))
	}
	return nil
}

func (c *chat) compact(ctx context.Context, _ string) error {
	unread, err := c.Abandon(ctx)
	if err != nil {
		return err
	}
	c.putFirst(unread)
	return c.follow(ctx, c.Compact)
}

func (c *chat) retry(ctx context.Context, _ string) error {
	err := c.follow(ctx, c.Retry)
	if errors.Is(err, journal.ErrEnded) {
		return errors.New("no run is suspended; to have another go at a prompt, press Up and enter it again")
	}
	return err
}

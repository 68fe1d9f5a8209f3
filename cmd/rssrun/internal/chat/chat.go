package chat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/proctree"
	"github.com/rssrun/rssrun/provider"
)

const unfinishedAdvice = "/retry carries this run on; a new prompt gives it up, and keeps the conversation"

const titleWidth = 60

// A chat is a conversation in a terminal.
type chat struct {
	*conversation.Conversation
	screen     *display.Screen
	console    *Console
	interrupts chan os.Signal

	completer completer
	launcher  proctree.Launcher // of the person's own commands

	window      *host.ContextUsage // as the last run left it, if that is known
	draft       string             // the folder of the conversation's draft, if it has one
	ownCommands []provider.Part    // what the person ran, for the next prompt
	attached    []provider.Part    // from the command line, for the first prompt
	backlog     []Input            // entered during a run, and still to be acted on
	leaving     bool
}

// Run holds a prepared conversation on the terminal of the standard streams, until the user leaves or
// ctx ends. With pick, the user first chooses a stored one instead. First, if set, is entered for the user.
// What is attached goes with the first prompt. It fails only if the chat cannot begin.
func Run(ctx context.Context, with *conversation.Conversation, screen *display.Screen, pick bool, first string, attached []provider.Part) error {
	c := &chat{Conversation: with, screen: screen, attached: attached, interrupts: make(chan os.Signal, 1)}
	signal.Notify(c.interrupts, os.Interrupt)
	defer signal.Stop(c.interrupts)
	defer c.launcher.Close()
	if pick {
		c.Clear()
	}
	c.screen.Note("%s · %s · /help lists the commands", c.Model(), c.folder())
	if err := c.showPlace(ctx); err != nil {
		return err
	}
	history, err := ReadHistory(filepath.Join(c.Options.Dirs.State, "chat-history"), c.Redactor())
	if err != nil {
		screen.Warn(err.Error())
	}
	c.completer.lookIn(c.folder())
	if c.console, err = Open(os.Stdin, os.Stdout, screen, history, c.completer.complete); err != nil {
		return err
	}
	defer c.console.Close()
	if pick {
		if err := c.resume(ctx, ""); err != nil || c.Last() == "" {
			return err
		}
	}
	if first != "" {
		screen.Echo(prompt, strings.ReplaceAll(first, "\n", "\n  "))
		c.backlog = append(c.backlog, said(first))
	}
	c.converse(ctx)
	return nil
}

// converse returns when the person leaves, or ctx ends.
func (c *chat) converse(ctx context.Context) {
	for !c.leaving && ctx.Err() == nil {
		c.completer.lookIn(c.folder())
		c.console.SetStatus(c.status(c.window))
		var err error
		switch input := c.nextInput(ctx); {
		case isCommand(input.Text):
			err = c.command(ctx, input.Text)
		case isOwnCommand(input):
			err = c.runOwn(ctx, input.Text[1:])
		case strings.TrimSpace(input.Text) != "":
			err = c.prompt(ctx, input)
		}
		if err != nil {
			c.screen.Rest()
			c.screen.Error(err)
		}
	}
}

// isOwnCommand takes no ! from within a folded paste, nor from Markdown's ![image](url).
func isOwnCommand(input Input) bool {
	return strings.HasPrefix(input.Visible, "!") && !strings.HasPrefix(input.Text, "![") || strings.HasPrefix(input.Visible, "![ ")
}

func (c *chat) nextInput(ctx context.Context) (input Input) {
	if len(c.backlog) > 0 {
		input, c.backlog = c.backlog[0], c.backlog[1:]
		return input
	}
	c.console.Invite()
	input = Input{Action: Interrupt}
	select {
	case input = <-c.console.Inputs():
	case <-c.interrupts:
	case <-ctx.Done():
		return Input{}
	}
	if input.Action == Interrupt {
		c.screen.Note("To leave, press Ctrl-D or enter /quit.")
	}
	c.leaving = input.Action == Leave
	return input
}

// putFirst makes what a run did not read the next prompt. It may come from elsewhere, so it is never a command.
func (c *chat) putFirst(unread []string) {
	if len(unread) > 0 {
		c.backlog = slices.Insert(c.backlog, 0, Input{Text: " " + strings.Join(unread, "\n\n")})
	}
}

// prompt starts the next run, which also gets what an unfinished one had not read.
func (c *chat) prompt(ctx context.Context, input Input) error {
	text := strings.TrimRight(strings.TrimPrefix(input.Text, " "), " \n") // a space before a command makes it a prompt
	attachments, err := c.attachments(input.Visible)
	if err != nil {
		c.console.Offer(input.Text)
		return err
	}
	unread, err := c.Abandon(ctx)
	if err != nil {
		return err
	}
	return c.follow(ctx, func(ctx context.Context, user conversation.User) (*host.Run, error) {
		run, err := c.Start(ctx, strings.Join(append(slices.Clip(unread), text), "\n\n"), user, slices.Concat(c.ownCommands, c.attached, attachments)...)
		if err == nil {
			c.ownCommands, c.attached = nil, nil
		}
		return run, err
	})
}

// A turn is one run of a conversation, as the person sees it.
type turn struct {
	display.Watcher
	console *Console
	// left ends once the person has asked to leave, and will send no more input.
	left  context.Context
	leave context.CancelFunc
}

// awaitInput only waits: what is entered reaches a loop by Send, whether it waits or not.
func (t *turn) awaitInput(ctx context.Context) (string, error) {
	if t.ShowAwaitingInput(ctx) == nil {
		t.console.Invite()
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-t.left.Done():
		return "", io.EOF
	}
}

// follow starts a run, shows it, and passes it what the person does, until it ends or is suspended.
func (c *chat) follow(ctx context.Context, start func(context.Context, conversation.User) (*host.Run, error)) error {
	t := &turn{console: c.console, Watcher: display.Watcher{
		Host: c.Host, Screen: c.screen, Transcript: display.NewTranscript(c.screen, display.Chat), Ask: c.console.Ask,
		Observe: func(event host.Event) {
			if event.Context != nil {
				c.console.SetStatus(c.status(event.Context))
			}
		},
	}}
	t.left, t.leave = context.WithCancel(context.Background())
	defer t.leave()
	c.console.SetBusy(true)
	defer c.console.SetBusy(false)
	run, err := start(ctx, conversation.User{Approver: t.Approver(), NetworkApprover: t.NetworkApprover(), Prompter: t.awaitInput})
	if err != nil {
		return err
	}
	c.console.SetStatus(c.status(c.window))
	shown := make(chan error, 1)
	go func() { shown <- t.ShowEvents(context.Background(), run) }()
	for {
		input := Input{Action: Interrupt}
		select {
		case input = <-c.console.Inputs():
		case <-c.interrupts:
		case err := <-shown:
			if err != nil {
				run.Stop()
			}
			return errors.Join(err, c.finish(t, run))
		}
		c.steer(t, run, input)
	}
}

func (c *chat) steer(t *turn, run *host.Run, input Input) {
	switch line := input.Text; {
	case input.Action == Interrupt:
		run.Stop()
	case input.Action == Leave, slices.Contains([]string{"/quit", "/exit"}, strings.TrimSpace(line)):
		c.backlog = append(c.backlog, said("/quit"))
		c.screen.Note("leaving when this run ends; Ctrl-C cancels it")
		t.leave()
	case isCommand(line), isOwnCommand(input):
		c.backlog = append(c.backlog, input)
		c.screen.Note("%s waits until this run ends", display.Line(line, titleWidth))
	case slices.ContainsFunc(mentionsIn(input.Visible, c.folder()), func(file mention) bool { return file.meant }):
		c.backlog = append(c.backlog, input)
		c.screen.Note("a prompt with a file waits until this run ends")
	case strings.TrimSpace(line) != "":
		t.Transcript.Typed()
		if err := c.Send(context.Background(), line); err != nil {
			c.backlog = append(c.backlog, input)
		}
	}
}

// finish takes in how a run ended, and what it left unread.
func (c *chat) finish(t *turn, run *host.Run) error {
	outcome, err := c.Wait(run)
	c.console.SetBusy(false)
	if err != nil {
		c.screen.Note(unfinishedAdvice)
		return err
	}
	unread := outcome.Unread
	outcome.Unread = nil
	t.Transcript.Close(outcome)
	c.window, c.draft = cmp.Or(outcome.Context, c.window), outcome.Draft
	switch {
	case !outcome.Type.Terminal():
		c.screen.Note(unfinishedAdvice)
	case outcome.Type == host.RunCancelled: // whoever stops a run does not expect another to start
		c.putFirst(unread)
		c.withdrawPrompts()
	default:
		c.putFirst(unread)
	}
	c.screen.Note("")
	return nil
}

// withdrawPrompts returns the prompts of the backlog to the line, and leaves its commands.
func (c *chat) withdrawPrompts() {
	c.backlog = slices.DeleteFunc(c.backlog, func(input Input) bool {
		isPrompt := !isCommand(input.Text) && !isOwnCommand(input)
		if isPrompt {
			c.console.Offer(strings.TrimPrefix(input.Text, " "))
		}
		return isPrompt
	})
}

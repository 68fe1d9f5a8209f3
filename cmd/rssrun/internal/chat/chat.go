package chat

import (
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
	"github.com/rssrun/rssrun/journal"
)

const unfinishedAdvice = "/retry carries this run on; a new prompt gives it up, and keeps the conversation"

const titleWidth = 60

// A chat is a conversation in a terminal.
type chat struct {
	*conversation.Conversation
	screen     *display.Screen
	console    *Console
	interrupts chan os.Signal

	backlog []string // entered during a run, and still to be acted on
	leaving bool
}

// Run holds a prepared conversation on the terminal of the standard streams,
// until the user leaves or ctx ends. It fails only if the chat cannot begin.
func Run(ctx context.Context, with *conversation.Conversation, screen *display.Screen) error {
	c := &chat{Conversation: with, screen: screen, interrupts: make(chan os.Signal, 1)}
	signal.Notify(c.interrupts, os.Interrupt)
	defer signal.Stop(c.interrupts)
	if err := c.introduce(ctx); err != nil {
		return err
	}
	history, err := ReadHistory(filepath.Join(c.Options.Dirs.State, "chat-history"), c.Redactor())
	if err != nil {
		screen.Warn(err.Error())
	}
	if c.console, err = Open(os.Stdin, os.Stdout, screen, history); err != nil {
		return err
	}
	defer c.console.Close()
	c.converse(ctx)
	return nil
}

// introduce says where the conversation stands.
func (c *chat) introduce(ctx context.Context) error {
	workspace, err := filepath.Abs(c.Options.Workspace)
	if err != nil {
		return err
	}
	c.screen.Note("%s · %s · /help lists the commands", c.Model(), workspace)
	if c.Last() == "" {
		return nil
	}
	info, err := c.Host.Info(ctx, c.Last())
	if err != nil {
		return err
	}
	if info.Status == journal.Running && !info.Crashed {
		return conversation.ExplainHeld(c.Last(), journal.ErrHeld)
	}
	c.screen.Note("continues run %s: %s", c.Last(), display.Line(info.Title, titleWidth))
	if !info.Status.Ended() {
		c.screen.Note(unfinishedAdvice)
	}
	return nil
}

// converse returns when the person leaves, or ctx ends.
func (c *chat) converse(ctx context.Context) {
	for !c.leaving && ctx.Err() == nil {
		var err error
		switch line := c.nextLine(ctx); {
		case isCommand(line):
			err = c.command(ctx, line)
		case strings.TrimSpace(line) != "":
			err = c.prompt(ctx, strings.TrimRight(strings.TrimPrefix(line, " "), " \n")) // a space before a command makes it a prompt
		}
		if err != nil {
			c.screen.Rest()
			c.screen.Error(err)
		}
	}
}

func (c *chat) nextLine(ctx context.Context) (line string) {
	if len(c.backlog) > 0 {
		line, c.backlog = c.backlog[0], c.backlog[1:]
		return line
	}
	c.console.Invite()
	input := Input{Action: Interrupt}
	select {
	case input = <-c.console.Inputs():
	case <-c.interrupts:
	case <-ctx.Done():
		return ""
	}
	if input.Action == Interrupt {
		c.screen.Note("To leave, press Ctrl-D or enter /quit.")
	}
	c.leaving = input.Action == Leave
	return input.Text
}

// prompt starts the next run, which also gets what an unfinished one had not read.
func (c *chat) prompt(ctx context.Context, text string) error {
	unread, err := c.Abandon(ctx)
	if err != nil {
		return err
	}
	return c.follow(ctx, func(ctx context.Context, user conversation.User) (*host.Run, error) {
		return c.Start(ctx, strings.Join(append(slices.Clip(unread), text), "\n\n"), user)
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
	}}
	t.left, t.leave = context.WithCancel(context.Background())
	defer t.leave()
	run, err := start(ctx, conversation.User{Approver: t.Approver(), NetworkApprover: t.NetworkApprover(), Prompter: t.awaitInput})
	if err != nil {
		return err
	}
	c.console.SetBusy(true)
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
		c.backlog = append(c.backlog, "/quit")
		c.screen.Note("leaving when this run ends; Ctrl-C cancels it")
		t.leave()
	case isCommand(line):
		c.backlog = append(c.backlog, line)
		c.screen.Note("%s waits until this run ends", line)
	case strings.TrimSpace(line) != "":
		t.Transcript.Typed()
		if err := c.Send(context.Background(), line); err != nil {
			c.backlog = append(c.backlog, line)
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
	unread := strings.Join(outcome.Unread, "\n\n")
	outcome.Unread = nil
	t.Transcript.Close(outcome)
	switch {
	case !outcome.Type.Terminal():
		c.screen.Note(unfinishedAdvice)
	case unread == "":
	case outcome.Type == host.RunCancelled: // whoever stops a run does not expect another to start
		c.console.Offer(unread)
	default:
		c.backlog = slices.Insert(c.backlog, 0, " "+unread)
	}
	c.screen.Note("")
	return nil
}

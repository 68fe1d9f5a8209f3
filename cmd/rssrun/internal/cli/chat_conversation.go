package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/chat"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
)

const unfinishedAdvice = "/retry carries this run on; a new prompt gives it up, and keeps the conversation"

// A conversation is a chain of runs, each of which continues the last.
type conversation struct {
	host       *host.Host
	job        *job
	screen     *display.Screen
	console    *chat.Console
	redactor   *redact.Redactor
	interrupts chan os.Signal

	last       string       // the newest run
	unfinished bool         // it is suspended, or crashed
	outcomes   []host.Event // of each run that this chat drove
	backlog    []string     // entered during a run, and still to be acted on
	leaving    bool
}

// converse returns when the person leaves, or ctx ends.
func (c *conversation) converse(ctx context.Context) {
	for !c.leaving && ctx.Err() == nil {
		var err error
		switch line := c.nextLine(ctx); {
		case isCommand(line):
			err = c.command(ctx, line)
		case strings.TrimSpace(line) != "":
			task := c.job.task
			task.Prompt = strings.TrimRight(strings.TrimPrefix(line, " "), " \n") // a space before a command makes it a prompt
			err = c.start(ctx, task)
		}
		if err != nil {
			c.screen.Rest()
			c.screen.Error(err)
		}
	}
}

func (c *conversation) nextLine(ctx context.Context) (line string) {
	if len(c.backlog) > 0 {
		line, c.backlog = c.backlog[0], c.backlog[1:]
		return line
	}
	c.console.Invite()
	input := chat.Input{Action: chat.Interrupt}
	select {
	case input = <-c.console.Inputs():
	case <-c.interrupts:
	case <-ctx.Done():
		return ""
	}
	if input.Action == chat.Interrupt {
		c.screen.Note("To leave, press Ctrl-D or enter /quit.")
	}
	c.leaving = input.Action == chat.Leave
	return input.Text
}

// start runs a task as the next link of the chain.
func (c *conversation) start(ctx context.Context, task host.Task) error {
	if c.unfinished {
		outcome, err := c.host.Stop(ctx, c.last)
		if err != nil {
			return err
		}
		c.unfinished = false
		if task.Prompt == "" {
			c.backlog = slices.Concat(outcome.Unread, c.backlog)
		} else {
			task.Prompt = strings.Join(append(slices.Clip(outcome.Unread), task.Prompt), "\n\n")
		}
	}
	t := c.newTurn()
	task.Continue, task.Approver, task.Prompter = c.last, t.approver(), t.awaitInput
	run, err := c.host.Start(ctx, task)
	if err != nil {
		return err
	}
	return c.follow(t, run)
}

// retry resumes the last run with its own settings, but the chat's model.
func (c *conversation) retry(ctx context.Context) error {
	if !c.unfinished {
		return errors.New("no run is suspended; to have another go at a prompt, press Up and enter it again")
	}
	settings, err := c.host.Settings(ctx, c.last)
	if err != nil {
		return err
	}
	t, task := c.newTurn(), c.job.task
	settings.Labels = task.Settings.Labels
	if now := task.Settings; settings.Model != now.Model {
		settings.Model, settings.Fallbacks, settings.CheaperModel = now.Model, now.Fallbacks, now.CheaperModel
		settings.ContextWindow, settings.Service, settings.Prices, settings.Rate = now.ContextWindow, now.Service, now.Prices, now.Rate
	}
	run, err := c.host.Resume(ctx, c.last, host.Resumption{
		Provider: task.Provider, Tools: task.Tools, Programs: task.Programs,
		Approver: t.approver(), Prompter: t.awaitInput, Settings: &settings,
	})
	if err != nil {
		c.unfinished = !errors.Is(err, journal.ErrEnded)
		return explainHeld(c.last, err)
	}
	return c.follow(t, run)
}

// A turn is one run of a conversation, as the person sees it.
type turn struct {
	*watcher
	console *chat.Console
	// left ends once the person has asked to leave, and will send no more input.
	left  context.Context
	leave context.CancelFunc
}

func (c *conversation) newTurn() *turn {
	t := &turn{console: c.console, watcher: &watcher{
		host: c.host, screen: c.screen, transcript: display.NewTranscript(c.screen, display.Chat), streaming: true, ask: c.console.Ask,
	}}
	t.left, t.leave = context.WithCancel(context.Background())
	return t
}

// awaitInput only waits: what is entered reaches a loop by Send, whether it waits or not.
func (t *turn) awaitInput(ctx context.Context) (string, error) {
	if t.catchUp(ctx) == nil {
		t.withTranscript((*display.Transcript).AwaitInput)
		t.console.Invite()
	}
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-t.left.Done():
		return "", io.EOF
	}
}

// follow shows a run, and passes it what the person does, until it ends or is suspended.
func (c *conversation) follow(t *turn, run *host.Run) error {
	defer t.leave()
	c.console.SetBusy(true)
	c.last, c.unfinished = run.ID(), true
	shown := make(chan error, 1)
	go func() { shown <- t.showEvents(context.Background(), run) }()
	for {
		input := chat.Input{Action: chat.Interrupt}
		select {
		case input = <-c.console.Inputs():
		case <-c.interrupts:
		case err := <-shown:
			if err != nil {
				run.Stop()
			}
			return errors.Join(err, c.settle(t, run))
		}
		c.steer(t, run, input)
	}
}

func (c *conversation) steer(t *turn, run *host.Run, input chat.Input) {
	switch line := input.Text; {
	case input.Action == chat.Interrupt:
		run.Stop()
	case input.Action == chat.Leave, slices.Contains([]string{"/quit", "/exit"}, strings.TrimSpace(line)):
		c.backlog = append(c.backlog, "/quit")
		c.screen.Note("leaving when this run ends; Ctrl-C cancels it")
		t.leave()
	case isCommand(line):
		c.backlog = append(c.backlog, line)
		c.screen.Note("%s waits until this run ends", line)
	case strings.TrimSpace(line) != "":
		t.transcript.Typed()
		if err := run.Send(context.Background(), line); err != nil {
			c.backlog = append(c.backlog, line)
		}
	}
}

// settle takes in how a run ended, and what it left unread.
func (c *conversation) settle(t *turn, run *host.Run) error {
	outcome, err := run.Wait()
	c.console.SetBusy(false)
	if err != nil {
		c.screen.Note(unfinishedAdvice)
		return err
	}
	c.outcomes = slices.DeleteFunc(c.outcomes, func(earlier host.Event) bool { return earlier.RunID == outcome.RunID })
	c.outcomes = append(c.outcomes, outcome)

	unread := strings.Join(outcome.Unread, "\n\n")
	outcome.Unread = nil
	t.transcript.Close(outcome)
	switch c.unfinished = !outcome.Type.Terminal(); {
	case c.unfinished:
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

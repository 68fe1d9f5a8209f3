package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/chat"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
)

func newChatCommand() *cobra.Command {
	var flags jobFlags
	cmd := &cobra.Command{
		Use:   "chat [PROGRAM]",
		Short: "Hold a conversation in the terminal, one run for each prompt",
		Long: `Hold a conversation in the terminal. Each prompt is a run that continues the last,
and limits apply to each run. PROGRAM defaults to ` + defaultProgram + `.

` + chatHelp,
		Example: `  rssrun chat --model MODEL
  rssrun chat --continue last`,
		Args: takesAtMostOne,
		RunE: func(cmd *cobra.Command, args []string) error { return runChat(cmd, args, &flags) },
	}
	flags.declare(cmd)
	cmd.Flags().Lookup("continue").Usage = "go on from the conversation of `RUN`"
	return cmd
}

func runChat(cmd *cobra.Command, args []string, flags *jobFlags) error {
	if !display.IsTerminal(os.Stdin) || !display.IsTerminal(os.Stdout) {
		return errors.New("chat needs a terminal for its input and output; in a script, use `rssrun run -p -`, and then --continue last")
	}
	starting, release := trapSignals(cmd.Context())
	defer release()
	// Once the chat is open, an interrupt ends only the run.
	ctx, stop := signal.NotifyContext(cmd.Context(), terminations()...)
	defer stop()

	j, err := interruptible(starting, func() (*job, error) { return flags.read(starting, cmd, args) })
	if err != nil {
		return err
	}
	screen := display.NewScreen(os.Stdout)
	return j.within(starting, screen, func(h *host.Host) error {
		c := &conversation{host: h, job: j, screen: screen, interrupts: make(chan os.Signal, 1)}
		signal.Notify(c.interrupts, os.Interrupt)
		if err := c.open(ctx); err != nil {
			return err
		}
		defer c.sayHowToGoOn(cmd.Flags())
		defer c.console.Close()
		c.converse(ctx)
		if ctx.Err() != nil {
			return &exitError{status: exitCancelled}
		}
		return nil
	})
}

// open says where the conversation stands, and takes over the terminal.
func (c *conversation) open(ctx context.Context) error {
	dirs, err := config.FindDirs()
	if err != nil {
		return err
	}
	workspace, err := filepath.Abs(c.job.options.Workspace)
	if err != nil {
		return err
	}
	c.screen.Note("%s · %s · /help lists the commands", c.model(), workspace)
	if c.last = c.job.task.Continue; c.last != "" {
		info, err := c.host.Info(ctx, c.last)
		if err != nil {
			return err
		}
		if info.Status == journal.Running && !info.Crashed {
			return explainHeld(c.last, journal.ErrHeld)
		}
		c.screen.Note("continues run %s: %s", c.last, display.Line(info.Title, titleWidth))
		if c.unfinished = !info.Status.Ended(); c.unfinished {
			c.screen.Note(unfinishedAdvice)
		}
	}
	c.redactor = redact.New(append(config.Secrets(dirs, os.Args), redact.InVariables(c.job.options.Env)...)...)
	history, err := chat.ReadHistory(filepath.Join(dirs.State, "chat-history"), c.redactor)
	if err != nil {
		c.screen.Warn(err.Error())
	}
	c.console, err = chat.Open(os.Stdin, os.Stdout, c.screen, history)
	return err
}

// sayHowToGoOn repeats the flags, since --continue keeps neither the workspace nor the mode.
func (c *conversation) sayHowToGoOn(given *pflag.FlagSet) {
	if c.last == "" {
		return
	}
	words := []string{"rssrun", "chat"}
	if c.job.program != defaultProgram {
		words = append(words, shellPath(c.job.program))
	}
	words = append(words, "--continue", c.last)
	if model := c.job.options.Model; model != "" { // /model may have changed it
		words = append(words, "--model="+shellWord(model))
	}
	implied := c.job.options.ProviderIsImplied()
	// The model alone might lead elsewhere than to a provider that came with --continue.
	chosen := given.Changed("provider") || given.Changed("base-url") || c.job.options.Script != ""
	if !implied && !chosen && given.Changed("continue") {
		words = append(words, "--provider="+shellWord(c.job.options.Provider))
	}
	given.Visit(func(flag *pflag.Flag) {
		if flag.Name == "continue" || flag.Name == "model" || implied && (flag.Name == "provider" || flag.Name == "base-url") {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name+"="+shellWord(value))
		}
	})
	c.screen.Suggest("To go on:", c.redactor.String(strings.Join(words, " ")))
}

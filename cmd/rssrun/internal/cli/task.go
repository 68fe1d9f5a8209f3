package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
)

// taskFlags are the flags that run, chat and acp share.
type taskFlags struct {
	program    string
	earlier    string
	inputFile  string
	schemaFile string
	trace      bool
	options    *config.Flags
}

func (f *taskFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.earlier, "continue", "", "start from the conversation of `RUN`, which has ended, with its workspace, mode, rules and grants")
	flags.StringVar(&f.inputFile, "input", "", "a `FILE` of JSON for the loop")
	flags.StringVar(&f.schemaFile, "output-schema", "", "a `FILE` with a JSON Schema that the answer must meet")
	addTraceFlag(cmd, &f.trace)
	f.options = config.AddFlags(flags)
}

// withHost notes the program that the command line names, and calls use with a host that traces as it asks.
func (f *taskFlags) withHost(ctx context.Context, cmd *cobra.Command, screen *display.Screen, use func(*host.Host) error) error {
	if f.program = conversation.DefaultProgram; cmd.Flags().NArg() > 0 {
		f.program = cmd.Flags().Arg(0)
	}
	defer screen.Rest()
	return withHost(ctx, func(options *host.Options) { options.Trace = traceTo(screen, f.trace) }, use)
}

// withConversation calls use with the conversation that the command line describes, not yet prepared.
func (f *taskFlags) withConversation(ctx context.Context, cmd *cobra.Command, screen *display.Screen, use func(*conversation.Conversation) error) error {
	return f.withHost(ctx, cmd, screen, func(h *host.Host) error {
		c, err := interruptible.Do(ctx, func() (*conversation.Conversation, error) { return f.read(ctx, cmd, h, screen) })
		if err != nil {
			return err
		}
		defer c.Close()
		return use(c)
	})
}

func (f *taskFlags) read(ctx context.Context, cmd *cobra.Command, h *host.Host, screen *display.Screen) (c *conversation.Conversation, err error) {
	var last string
	if cmd.Flags().Changed("continue") {
		if last, err = findRun(ctx, h, f.earlier, f.lastRule()); err != nil {
			return nil, err
		}
	}
	options, err := f.settle(ctx, h, last)
	if err != nil {
		return nil, err
	}
	return f.newConversation(cmd, h, options, last, screen)
}

// settle returns the options of a conversation that goes on from the run last, or from nothing if that is empty.
func (f *taskFlags) settle(ctx context.Context, h *host.Host, last string) (config.Options, error) {
	if last == "" {
		return config.Load(f.options)
	}
	return optionsAfter(ctx, h, last, f.options, config.ResolveAfter)
}

func (f *taskFlags) newConversation(cmd *cobra.Command, h *host.Host, options config.Options, last string, progress conversation.Progress) (c *conversation.Conversation, err error) {
	if c, err = conversation.New(h, options, last, progress); err != nil {
		return nil, err
	}
	c.Task.UserRules = filepath.Join(options.Dirs.Config, "AGENTS.md")
	if cmd.Flags().Changed("input") {
		c.Task.Input, err = config.ReadInput(f.inputFile)
	}
	if err == nil && cmd.Flags().Changed("output-schema") {
		c.Task.OutputSchema, err = config.ReadSchema(f.schemaFile)
	}
	return c, err
}

// lastRule never lets --continue bring another project's conversation to this one.
func (f *taskFlags) lastRule() lastRule {
	if named := f.options.Workspace(); named != "" {
		return lastRule{workspaces: []string{named}}
	}
	return orRefuse
}

// optionsAfter settles options from the settings of a stored run.
func optionsAfter(ctx context.Context, h *host.Host, id string, flags *config.Flags,
	settle func(config.Dirs, *config.Flags, host.Settings) (config.Options, error),
) (config.Options, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return config.Options{}, err
	}
	stored, err := h.Settings(ctx, id)
	if err != nil {
		return config.Options{}, err
	}
	return settle(dirs, flags, stored)
}

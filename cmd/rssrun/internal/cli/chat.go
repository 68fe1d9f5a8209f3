package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/chat"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func newChatCommand() *cobra.Command {
	var flags taskFlags
	var pick bool
	var attach []string
	cmd := &cobra.Command{
		Use:   "chat [PROGRAM] [PROMPT]",
		Short: "Hold a conversation in the terminal, one run for each prompt",
		Long: `Hold a conversation in the terminal. Each prompt is a run that continues the last,
and limits apply to each run. PROGRAM defaults to ` + conversation.DefaultProgram + `.
PROMPT is the first prompt. On its own, it must have a space in it and name no file.

` + chat.Help(),
		Example: `  rssrun chat --model MODEL
  rssrun chat "fix the failing test"
  rssrun chat --continue last
  rssrun chat --resume`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 2 || len(args) == 2 && !isProgram(args[0]) {
				return usageError(cmd, `unexpected argument %q; a prompt goes in quotes, as in rssrun chat "fix the test"`, args[len(args)-1])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return runChat(cmd, &flags, pick, attach) },
	}
	flags.declare(cmd)
	cmd.Flags().Lookup("continue").Usage = "go on from the conversation of `RUN`"
	cmd.Flags().BoolVar(&pick, "resume", false, "pick one of this workspace's conversations to go on from")
	cmd.Flags().StringArrayVar(&attach, "attach", nil, "an image, a PDF or a text `FILE` that goes with the first prompt; can be repeated")
	cmd.MarkFlagsMutuallyExclusive("continue", "resume")
	return cmd
}

// isProgram reports whether an argument names a program that is there, or is written as only one would be.
func isProgram(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || strings.HasPrefix(arg, "builtin:") || strings.ContainsAny(arg, `/\.`) && len(strings.Fields(arg)) == 1
}

// chatArguments tells a lone prompt from a lone program. One word is taken for a program, since it may be a mistyped one.
func chatArguments(args []string) (program, prompt string) {
	switch {
	case len(args) == 0:
		return conversation.DefaultProgram, ""
	case len(args) == 2:
		return args[0], args[1]
	case isProgram(args[0]) || len(strings.Fields(args[0])) < 2:
		return args[0], ""
	default:
		return conversation.DefaultProgram, args[0]
	}
}

func runChat(cmd *cobra.Command, flags *taskFlags, pick bool, attach []string) error {
	if !display.IsTerminal(os.Stdin) || !display.IsTerminal(os.Stdout) {
		return errors.New("chat needs a terminal for its input and output; in a script, use `rssrun run -p -`, and then --continue last")
	}
	if pick { // the newest gives the chat a model until one is picked
		_ = cmd.Flags().Set("continue", "last") // it takes any string
	}
	// Once the chat is open, an interrupt ends only the run.
	ctx, stop := signalContext(cmd.Context(), terminations()...)
	defer stop()
	screen := display.NewScreen(os.Stdout)
	return untilSignal(cmd, func(starting context.Context) error {
		return flags.withConversation(starting, cmd, screen, func(c *conversation.Conversation) error {
			attachments, err := interruptible.Do(starting, func() ([]provider.Part, error) { return readAttachments(attach) })
			if err != nil {
				return err
			}
			program, prompt := chatArguments(cmd.Flags().Args())
			if err := c.Prepare(starting, program); err != nil {
				return err
			}
			c.KeepSession()
			if err := chat.Run(ctx, c, screen, pick, prompt, attachments); err != nil {
				return err
			}
			suggestContinue(c, program, cmd.Flags(), screen)
			if ctx.Err() != nil {
				return &exitError{status: exitCancelled}
			}
			return nil
		})
	})
}

// suggestContinue repeats the flags that --continue does not keep.
func suggestContinue(c *conversation.Conversation, program string, given *pflag.FlagSet, screen *display.Screen) {
	if c.Last() == "" {
		return
	}
	words := []string{"rssrun", "chat"}
	if program != conversation.DefaultProgram {
		words = append(words, shellPath(program))
	}
	words = append(words, "--continue", c.Last())
	if model := c.Options.Model; model != "" { // /model may have changed it
		words = append(words, "--model="+shellWord(model))
	}
	if stored, err := c.Host.Settings(context.Background(), c.Last()); err == nil && cmp.Or(stored.Policy.Mode, tool.WorkspaceMode) != c.Mode() {
		words = append(words, "--mode="+string(c.Mode())) // no run has stored it yet
	}
	implied := c.Options.ProviderIsImplied()
	// The model alone might lead elsewhere than to a provider that came with --continue.
	chosen := given.Changed("provider") || given.Changed("base-url") || c.Options.Script != ""
	if !implied && !chosen && given.Changed("continue") {
		words = append(words, "--provider="+shellWord(c.Options.Provider))
	}
	given.Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"continue", "resume", "model", "attach"}, flag.Name) || config.IsKept(flag.Name) || implied && (flag.Name == "provider" || flag.Name == "base-url") {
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
	screen.Suggest("To go on:", c.Redactor().String(strings.Join(words, " ")))
}

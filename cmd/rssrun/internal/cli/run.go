package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/provider"
)

type runCommand struct {
	taskFlags
	prompt string
	attach []string
	asJSON bool
}

func newRunCommand() *cobra.Command {
	var run runCommand
	cmd := &cobra.Command{
		Use:   "run [PROGRAM] -p PROMPT",
		Short: "Run a loop on a task",
		Long: `Run a loop on a task. PROGRAM is a source folder or file, a .wasm file or builtin:NAME,
and defaults to ` + conversation.DefaultProgram + `.

Piped or redirected input joins the prompt; </dev/null keeps it out.

The answer goes to standard output, and progress to standard error. The model's name
chooses the provider, whose key comes from a variable such as OPENAI_API_KEY or
ANTHROPIC_API_KEY; "rssrun models" lists what yours can use. A local server needs none.`,
		Example: `  rssrun run --model MODEL -p "fix the failing test"
  git diff | rssrun run --model MODEL -p "review this"
  rssrun run --base-url http://localhost:11434/v1 --model qwen3 -p - < task.md`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError(cmd, `unexpected argument %q; a prompt goes in quotes, as in -p "fix the test"`, args[1])
			}
			return nil
		},
		RunE: run.execute,
	}
	cmd.Flags().StringVarP(&run.prompt, "prompt", "p", "", "the task, as `TEXT`; - reads it from standard input")
	cmd.Flags().StringArrayVar(&run.attach, "attach", nil, "an image, a PDF or a text `FILE` that goes with the prompt; can be repeated")
	addJSONFlag(cmd, &run.asJSON)
	run.declare(cmd)
	return cmd
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print events as JSON Lines on standard output")
}

func (r *runCommand) execute(cmd *cobra.Command, args []string) error {
	if r.prompt == "" {
		return errors.New(`no prompt; pass -p "what to do", or -p - to read it from standard input`)
	}
	w := newWatcher(r.asJSON)
	return untilSignal(cmd, func(ctx context.Context) error {
		return r.withConversation(ctx, cmd, w.Screen, func(c *conversation.Conversation) error {
			attachments, err := interruptible.Do(ctx, func() ([]provider.Part, error) { return readAttachments(r.attach) })
			if err != nil {
				return err
			}
			// This comes after the checks, so that nobody types or waits only to be told of a bad flag.
			prompt, err := interruptible.Do(ctx, func() (string, error) {
				prompt, err := readPrompt(r.prompt)
				if err == nil && r.prompt != "-" && hasPipedInput(cmd, args) {
					return joinPipedInput(prompt, w.Screen)
				}
				return prompt, err
			})
			if err != nil {
				return err
			}
			if err := c.Prepare(ctx, r.program); err != nil {
				return err
			}
			return w.start(ctx, c, prompt, attachments...)
		})
	})
}

// readPrompt returns the text that -p stands for.
func readPrompt(flag string) (prompt string, err error) {
	prompt = flag
	if flag == "-" {
		if display.IsTerminal(os.Stdin) {
			display.NewScreen(os.Stderr).Note("Type the prompt, then Ctrl-D on a line of its own.")
		}
		if prompt, err = config.ReadPrompt(os.Stdin); err != nil {
			return "", err
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", errors.New("the prompt is empty; say what the loop is to do")
	}
	return prompt, nil
}

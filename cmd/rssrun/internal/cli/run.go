package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

type runCommand struct {
	jobFlags
	prompt string
	asJSON bool
}

func newRunCommand() *cobra.Command {
	var run runCommand
	cmd := &cobra.Command{
		Use:   "run [PROGRAM] -p PROMPT",
		Short: "Run a loop on a task",
		Long: `Run a loop on a task. PROGRAM is a source folder or file, a .wasm file or builtin:NAME,
and defaults to ` + defaultProgram + `.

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
	ctx, release := trapSignals(cmd.Context())
	defer release()
	w := newWatcher(r.asJSON)
	j, err := interruptible(ctx, func() (*job, error) {
		j, err := r.read(ctx, cmd, args)
		if err != nil {
			return nil, err
		}
		// This comes last, so that nobody types or waits only to be told of a bad flag.
		if j.task.Prompt, err = readPrompt(r.prompt); err == nil && r.prompt != "-" && hasPipedInput(cmd, args) {
			j.task.Prompt, err = joinPipedInput(j.task.Prompt, w.screen)
		}
		return j, err
	})
	if err != nil {
		return err
	}
	return j.launch(ctx, w)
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

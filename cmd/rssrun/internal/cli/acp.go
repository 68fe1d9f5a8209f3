package cli

import (
	"context"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/acp"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newACPCommand() *cobra.Command {
	var flags taskFlags
	cmd := &cobra.Command{
		Use:   "acp [PROGRAM]",
		Short: "Serve an editor, with the Agent Client Protocol on the standard streams",
		Long: `Serve an editor such as Zed, a JetBrains IDE or Neovim, which starts this command itself.
Each session is a conversation in the folder that the editor names, and each prompt is a run.
PROGRAM defaults to ` + conversation.DefaultProgram + `.`,
		Example: `  rssrun acp --model MODEL --mode ask`,
		Args:    takesAtMostOne,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runACP(cmd, &flags) },
	}
	flags.declare(cmd)
	cmd.Flags().Lookup("continue").Usage = "each new session goes on from the conversation of `RUN`"
	cmd.Flags().Lookup("workspace").Usage = "`DIR` is ignored, since the editor names each session's folder"
	return cmd
}

func runACP(cmd *cobra.Command, flags *taskFlags) error {
	screen := display.NewScreen(os.Stderr)
	if display.IsTerminal(os.Stdin) {
		screen.Note("this command is for an editor to start; `rssrun chat` is for a terminal, and Ctrl-D leaves")
	}
	return untilSignal(cmd, func(ctx context.Context) error {
		return flags.withHost(ctx, cmd, screen, func(h *host.Host) error {
			var settling sync.Mutex // options share the lists of the flags
			open := func(ctx context.Context, request acp.Request) (*conversation.Conversation, error) {
				settling.Lock()
				defer settling.Unlock()
				options, err := flags.settle(ctx, h, request.Last)
				if err != nil {
					return nil, err
				}
				request.Adjust(&options)
				return flags.newConversation(cmd, h, options, request.Last, request.Progress)
			}
			acp.Server{Host: h, Open: open, Program: flags.program, Continue: flags.earlier, Version: version()}.Serve(ctx, os.Stdin, os.Stdout)
			if ctx.Err() != nil {
				return &exitError{status: exitCancelled}
			}
			return nil
		})
	})
}

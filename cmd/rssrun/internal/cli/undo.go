package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newUndoCommand() *cobra.Command {
	var to int64
	cmd := &cobra.Command{
		Use:   "undo RUN",
		Short: "Take back what a run changed in its workspace",
		Long: `Take back what a run changed, by any tool or command: files, and git's branches, index and
stash. What you changed stays. A file that you both changed is merged if that is clean, and
is otherwise left as it is and named, with status 1. "rssrun redo" takes an undo back.
Once a run's draft has been applied, this takes the apply back.`,
		Example:           "  rssrun undo last\n  rssrun undo last --to 12",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withRun(ctx, args[0], orRefuse, func(h *host.Host, id string) error {
				restored, err := h.Undo(ctx, id, to)
				return showRestored(os.Stdout, id, restored, err, "redo")
			})
		},
	}
	cmd.Flags().Int64Var(&to, "to", 0, "take back only what came after the event `SEQ`")
	return cmd
}

func newRedoCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "redo RUN",
		Short:             "Take back a run's last undo",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withRun(ctx, args[0], orRefuse, func(h *host.Host, id string) error {
				restored, err := h.Redo(ctx, id)
				return showRestored(os.Stdout, id, restored, err, "undo")
			})
		},
	}
}

// showRestored lists what an undo or a redo did, and names the command that takes that back.
func showRestored(list io.Writer, id string, restored host.Restored, err error, opposite string) error {
	screen := display.NewScreen(os.Stderr)
	for _, name := range restored.Files {
		fmt.Fprintln(list, printablePath(name))
	}
	screen.WarnUnrestored(restored)
	changed := display.Changed(len(restored.Files), restored.Git)
	switch {
	case changed != "":
		screen.Suggest("Restored "+changed+". To take that back:", "rssrun "+opposite+" "+id)
	case err != nil:
		return conversation.ExplainHeld(id, err)
	case len(restored.Conflicts)+len(restored.LeftOut) == 0:
		screen.Note("run %s has no changes to take back", id)
	}
	if err != nil || len(restored.Conflicts) > 0 {
		return &exitError{status: exitFailed, cause: err}
	}
	return nil
}

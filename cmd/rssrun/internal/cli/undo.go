package cli

import (
	"context"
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
	var mine []string
	cmd := &cobra.Command{
		Use:   "undo RUN",
		Short: "Take back what a run changed in its workspace",
		Long: `Take back what a run changed, by any tool or command: files, and git's branches, index and
stash. What you changed stays. A file that you both changed is merged if that is clean, and
is otherwise left as it is and named, with status 1. "rssrun redo" takes an undo back.
A change that you made while one of its commands was running cannot be told from the command's,
so such files are named. At a terminal you are first asked which are yours, if a command was slow.
Once a run's draft has been applied, this takes the apply back.`,
		Example:           "  rssrun undo last\n  rssrun undo last --to 12\n  rssrun undo last --mine notes.md",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withRun(ctx, args[0], orRefuse, func(h *host.Host, id string) error {
				edits := host.WithUserEdits(mine...)
				if len(mine) == 0 {
					edits = newWatcher(false).askForEdits()
				}
				restored, err := h.Undo(ctx, id, to, edits)
				return showRestored(os.Stdout, id, restored, err, "redo")
			})
		},
	}
	cmd.Flags().Int64Var(&to, "to", 0, "take back only what came after the event `SEQ`")
	cmd.Flags().StringArrayVar(&mine, "mine", nil, "leave what changed at `PATH`, in the workspace, while the run's commands ran; can be repeated")
	return cmd
}

// askForEdits asks nothing with nobody there.
func (w *watcher) askForEdits() host.UndoOption {
	if w.Ask == nil {
		return host.WithUserEdits()
	}
	ask := w.Screen.AskForEdits(w.Ask)
	return host.WithEditsQuestion(func(ctx context.Context, uncertain []string) ([]string, error) {
		w.DropTypeahead()
		return ask(ctx, uncertain)
	})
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
	screen.NoteUncertain(restored.Uncertain, "redo, and then undo again with --mine PATH")
	changed := display.Changed(len(restored.Files), restored.Git)
	switch {
	case changed != "":
		screen.Suggest("Restored "+changed+". To take that back:", "rssrun "+opposite+" "+id)
	case err != nil:
		return conversation.ExplainHeld(id, err)
	case len(restored.Conflicts)+len(restored.LeftOut)+len(restored.Spared) == 0:
		screen.Note("run %s has no changes to take back", id)
	}
	if err != nil || len(restored.Conflicts) > 0 {
		return &exitError{status: exitFailed, cause: err}
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
)

type forkCommand struct {
	storedRunFlags
	at     int64
	rewind bool
}

func newForkCommand() *cobra.Command {
	var c forkCommand
	cmd := &cobra.Command{
		Use:   "fork RUN --at SEQ",
		Short: "Start a new run from any event of another",
		Long: `Start a new run that shares the journal of RUN up to event SEQ, and goes on live
from there. "rssrun show RUN --json" gives each event's seq.

With --rewind, what RUN changed after SEQ is first taken back, as by "rssrun undo".
Otherwise the fork finds the files as they are now, and may do that work again.
The fork of a draft gets a copy of it, and only that copy is rewound.

The fork starts with the latest settings of RUN, unless a flag changes one. Its
deadline counts from now, and --timeout 0 lifts it.`,
		Example: "  rssrun fork last --at 12 --model OTHER",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("at") {
				return usageError(cmd, "missing --at SEQ")
			}
			return nil
		},
	}
	cmd.Flags().Int64Var(&c.at, "at", 0, "the `SEQ` of the last event to share")
	cmd.Flags().BoolVar(&c.rewind, "rewind", false, "take the files back to that event too")
	timeout := c.declare(cmd, c.execute).Flags().Lookup("timeout")
	timeout.Usage, timeout.Hidden = "end the fork after this `TIME`, counted from now; 0 is no deadline", false
	return cmd
}

func (c *forkCommand) execute(ctx context.Context, _ *cobra.Command, w *watcher, id string) error {
	restored, err := c.restore(ctx, w, id)
	if err != nil {
		return err
	}
	defer restored.Close()
	var undone host.Restored
	stored, _ := restored.Host.Settings(ctx, id)
	onDraft := stored.Draft || restored.Options.Draft // the host then rewinds the fork's own copy
	if c.rewind && !onDraft {
		if c.at < 1 {
			return fmt.Errorf("run %s has no event %d", id, c.at)
		}
		if workspace := workspaceOf(ctx, restored.Host, id); realpath.Of(restored.Options.Workspace) != workspace {
			return fmt.Errorf("--rewind takes back changes in %s, so the fork cannot work elsewhere", printablePath(workspace))
		}
		w.Screen.Rest()
		undone, err = restored.Host.Undo(ctx, id, c.at, w.askForEdits())
		if shown := showRestored(os.Stderr, id, undone, err, "redo"); err != nil {
			return shown
		}
	}
	w.Screen.Wait("reading the journal")
	run, err := restored.Fork(ctx, c.at, c.rewind && onDraft, w.user())
	if err != nil {
		if len(undone.Files)+len(undone.Spared) > 0 || undone.Git { // the two go together or not at all
			_, redoErr := restored.Host.Redo(context.WithoutCancel(ctx), id)
			err = errors.Join(fmt.Errorf("%w; the rewind is taken back", err), redoErr)
		}
		return err
	}
	return w.watch(ctx, run)
}

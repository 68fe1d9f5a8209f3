package cli

import (
	"context"

	"github.com/spf13/cobra"
)

type forkCommand struct {
	storedRunFlags
	at int64
}

func newForkCommand() *cobra.Command {
	var c forkCommand
	cmd := &cobra.Command{
		Use:   "fork RUN --at SEQ",
		Short: "Start a new run from any event of another",
		Long: `Start a new run that shares the journal of RUN up to event SEQ, and goes on live
from there. "rssrun show RUN --json" gives each event's seq.

The workspace is not rewound: the fork finds the files as they are now, and may
do again what RUN did after SEQ. To try it on an earlier state, check that out in
another folder, and pass -C.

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
	return c.declare(cmd, c.execute)
}

func (c *forkCommand) execute(ctx context.Context, _ *cobra.Command, w *watcher, id string) error {
	restored, err := c.restore(ctx, w, id)
	if err != nil {
		return err
	}
	defer restored.Close()
	w.Screen.Wait("reading the journal")
	run, err := restored.Fork(ctx, c.at, w.user())
	if err != nil {
		return err
	}
	return w.watch(ctx, run)
}

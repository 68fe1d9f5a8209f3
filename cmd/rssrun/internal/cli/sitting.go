package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
)

// A sitting is what the commands that take up a stored run have in common.
type sitting struct {
	asJSON  bool
	options *config.Flags
	gear    *equipment
}

func (s *sitting) declare(cmd *cobra.Command, execute func(context.Context, *cobra.Command, *watcher, string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes("RUN"), completeRun
	cmd.Flags().SortFlags = false
	addJSONFlag(cmd, &s.asJSON)
	s.options = config.AddOverrides(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, release := trapSignals(cmd.Context())
		defer release()
		defer func() { s.gear.close() }()
		return withRun(ctx, args[0], func(h *host.Host, id string) error {
			w := newWatcher(s.asJSON)
			w.host = h
			defer w.screen.Rest()
			return unlessInterrupted(ctx, execute(ctx, cmd, w, id))
		})
	}
	return cmd
}

// resumption supplies what the journal of a run cannot keep.
func (s *sitting) resumption(ctx context.Context, w *watcher, id string) (with host.Resumption, stored host.Settings, err error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return with, stored, err
	}
	if stored, err = w.host.Settings(ctx, id); err != nil {
		return with, stored, err
	}
	options, err := config.Restore(dirs, s.options, stored)
	if err != nil {
		return with, stored, err
	}
	with = host.Resumption{Settings: new(options.Settings()), Approver: w.approver(), Prompter: w.prompter()}
	if with.Provider, err = options.NewProvider(); err != nil {
		return with, stored, err
	}
	if s.gear, err = equip(ctx, w.host, &options, w.screen); err != nil {
		return with, stored, err
	}
	with.Programs, with.Tools = s.gear.programs, s.gear.tools
	return with, stored, nil
}

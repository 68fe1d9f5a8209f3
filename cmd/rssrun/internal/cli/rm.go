package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

func newRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm RUN...",
		Short: "Delete runs",
		Long: `Delete runs, and the artifacts that no other run needs. A run that is being driven
must be stopped first. Workspaces are not touched.`,
		Args: func(cmd *cobra.Command, args []string) error {
			return takes("RUN")(cmd, args[:min(len(args), 1)])
		},
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return completeRun(cmd, nil, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return withHost(cmd.Context(), nil, func(h *host.Host) error { return remove(cmd.Context(), h, args) })
		},
	}
}

// remove finds every run before it deletes one, since that changes what "last" and a prefix mean.
func remove(ctx context.Context, h *host.Host, refs []string) error {
	var ids []string
	for _, ref := range refs {
		id, err := findRun(ctx, h, ref, orRefuse)
		if err != nil {
			return err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	var held, broken error
	for _, id := range ids {
		switch err := h.Remove(ctx, id); {
		case errors.Is(err, journal.ErrHeld):
			held = errors.Join(held, conversation.ExplainHeld(id, err))
		case err != nil:
			broken = errors.Join(broken, err)
		default:
			fmt.Println("removed", id)
		}
	}
	if broken != nil {
		return failed(errors.Join(broken, held))
	}
	return held
}

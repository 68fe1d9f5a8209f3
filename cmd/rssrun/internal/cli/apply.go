package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newApplyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply RUN",
		Short: "Bring the changes of a run's draft into the workspace",
		Long: `Bring in what a run with --draft changed, whole or not at all. A file that you have changed
too is merged if that is clean. Otherwise it is named, nothing changes, and the status is 1.
The draft's commits arrive as uncommitted changes. "rssrun undo" takes an apply back.`,
		Example:           "  rssrun diff last\n  rssrun apply last",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return withRun(ctx, args[0], orRefuse, func(h *host.Host, id string) error {
				applied, err := h.Apply(ctx, id)
				if err != nil {
					return conversation.ExplainHeld(id, err)
				}
				return showApplied(id, applied)
			})
		},
	}
}

func showApplied(id string, applied host.Applied) error {
	screen := display.NewScreen(os.Stderr)
	for _, name := range applied.Conflicts {
		screen.Warn(printablePath(name) + " has changed here too, and the changes do not merge")
	}
	if len(applied.Conflicts) > 0 {
		return failed(fmt.Errorf("nothing was applied; make the two agree, here or in the draft, whose folder `rssrun diff %s --stat` names, and apply again", id))
	}
	for _, name := range applied.Files {
		fmt.Println(printablePath(name))
	}
	showWhatStays(screen, applied.Git, applied.LeftOut)
	if len(applied.Files) == 0 {
		screen.Note("the draft of run %s has nothing new to apply", id)
	} else {
		screen.Suggest("Applied "+display.Count(len(applied.Files), "file")+". To take that back:", "rssrun undo "+id)
	}
	return nil
}

// showDraftNotes follows the diff of a draft.
func showDraftNotes(screen *display.Screen, id string, changes host.Changes) {
	showWhatStays(screen, changes.Git, changes.LeftOut)
	switch screen.Note("the draft is in %s", printablePath(changes.Draft)); {
	case changes.Applied:
		screen.Note("these changes have been applied")
	case len(changes.Files) == 0:
		screen.Note("it has no changed files")
	default:
		screen.Suggest("To bring these changes in:", "rssrun apply "+id)
	}
}

func showWhatStays(screen *display.Screen, git bool, leftOut []string) {
	for _, name := range leftOut {
		screen.Warn(printablePath(name) + " changed too, and stays in the draft")
	}
	if git {
		screen.Note("commits, branches and the rest of git's state stay in the draft; changes to files arrive uncommitted")
	}
}

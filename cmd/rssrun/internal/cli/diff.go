package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newDiffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff RUN",
		Short: "Show what a run changed in its workspace",
		Long: `Print what a run changed, by any tool or command, as a patch that "git apply" takes.
Your own changes are not in it. Secrets in the changed files are not redacted.
For a run with a draft, it prints what "rssrun apply" would bring in.`,
		Example:           "  rssrun diff last --stat",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withRun(cmd.Context(), args[0], orNewest, func(h *host.Host, id string) error { return showDiff(cmd.Context(), h, id, stat) })
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files, with the lines added and removed")
	return cmd
}

func showDiff(ctx context.Context, h *host.Host, id string, stat bool) error {
	var patch io.Writer = os.Stdout
	if stat {
		patch = io.Discard
	} else if display.IsTerminal(os.Stdout) {
		patch = inertWriter{os.Stdout}
	}
	changes, err := h.Diff(ctx, id, patch)
	if err != nil {
		return err
	}
	screen := display.NewScreen(os.Stderr)
	if stat && len(changes.Files) > 0 {
		err = printStat(changes.Files)
	}
	if changes.Draft != "" {
		showDraftNotes(screen, id, changes)
		return failed(err)
	}
	if changes.Git {
		screen.Note("the run also changed git's state, such as a branch or the index, which a patch cannot show")
	} else if len(changes.Files)+len(changes.LeftOut) == 0 {
		screen.Note("run %s changed no files", id)
	}
	for _, name := range changes.LeftOut {
		screen.Warn(printablePath(name) + " changed too, but is too large to keep, or outside the workspace")
	}
	return failed(err)
}

// An inertWriter keeps a file's content from acting on a terminal.
type inertWriter struct{ io.Writer }

func (w inertWriter) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.Writer, display.Text(string(text)))
	return len(text), err
}

func printStat(files []host.ChangedFile) error {
	table, added, removed := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0, 0
	for _, file := range files {
		what := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			what = "binary"
		}
		if file.Created {
			what += ", new"
		} else if file.Deleted {
			what += ", deleted"
		}
		fmt.Fprintf(table, "%s\t%s\n", printablePath(file.Path), what)
		added, removed = added+file.Added, removed+file.Removed
	}
	fmt.Fprintf(table, "%s changed, +%d -%d\n", display.Count(len(files), "file"), added, removed)
	return table.Flush()
}

// printablePath quotes a name that is not one plain line of text.
func printablePath(name string) string { return display.Path(name) }

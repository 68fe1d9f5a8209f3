package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

const (
	recentRuns = 20
	titleWidth = 60
)

func newRunsCommand() *cobra.Command {
	var limit uint
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, newest first",
		Args:  takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			abridged := !cmd.Flags().Changed("limit") && !asJSON && display.IsTerminal(os.Stdout)
			if abridged {
				limit = recentRuns
			}
			runs, err := listRuns(cmd.Context(), int(limit))
			switch {
			case err != nil:
				return err
			case asJSON:
				return failed(writeRunsJSON(runs))
			case len(runs) == 0:
				display.NewScreen(os.Stderr).Note("No runs yet. Try `rssrun demo`.")
				return nil
			}
			err = writeRunsTable(runs)
			if abridged && len(runs) == recentRuns {
				display.NewScreen(os.Stderr).Note("These are the newest %d; `rssrun runs -n 0` lists all.", recentRuns)
			}
			return failed(err)
		},
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, fmt.Sprintf("list `N` runs; 0 is all (default %d on a terminal, otherwise all)", recentRuns))
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each run")
	return cmd
}

func listRuns(ctx context.Context, limit int) ([]host.Info, error) {
	h, err := openHost(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	runs, err := h.Runs(ctx, limit)
	return runs, failed(err)
}

func writeRunsTable(runs []host.Info) error {
	rows := table{{"RUN", "STATUS", "STARTED", "PROMPT"}}
	for _, run := range runs {
		rows.add(run.ID, statusOf(run), run.Created.Local().Format("2006-01-02 15:04"), display.Line(run.Title, titleWidth))
	}
	return rows.print()
}

func writeRunsJSON(runs []host.Info) error {
	for _, run := range runs {
		err := printJSON(struct {
			ID      string    `json:"id"`
			Status  string    `json:"status"`
			Title   string    `json:"title"`
			Program string    `json:"program"`
			Created time.Time `json:"created"`
			Updated time.Time `json:"updated"`
		}{run.ID, statusOf(run), run.Title, run.Program, run.Created, run.Updated})
		if err != nil {
			return err
		}
	}
	return nil
}

func statusOf(run host.Info) string {
	switch {
	case run.Damaged:
		return "damaged"
	case run.Crashed:
		return "crashed"
	default:
		return string(run.Status)
	}
}

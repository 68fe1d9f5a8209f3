package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

const (
	recentRuns = 20
	titleWidth = 60
)

type runsCommand struct {
	filter        conversation.Filter
	limit         uint
	since, before config.Duration
	asJSON        bool
}

func newRunsCommand() *cobra.Command {
	var c runsCommand
	cmd := &cobra.Command{
		Use:   "runs [TEXT]",
		Short: "List conversations, newest first",
		Long: `List conversations, newest first, each by the id of its newest run. TEXT keeps those
that have it in an answer, or in the first line of a prompt.`,
		Example: `  rssrun runs -C . --since 2d
  rssrun runs --status suspended,crashed
  rssrun runs "login page"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.execute,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&c.filter.Workspace, "workspace", "C", "", "only those whose workspace is `DIR`, or lies in it")
	flags.StringSliceVar(&c.filter.States, "status", nil, "only those with a `STATUS`: "+strings.Join(conversation.States(), ", "))
	flags.StringVar(&c.filter.Model, "model", "", "only those whose model has `TEXT` in its name")
	flags.Var(&c.since, "since", "only those that were active in the last `TIME`, such as 2h or 7d")
	flags.Var(&c.before, "older-than", "only those that have been idle for this `TIME`")
	flags.BoolVar(&c.filter.EachRun, "all", false, "list each run, also one that another continues")
	flags.UintVarP(&c.limit, "limit", "n", 0, fmt.Sprintf("list `N` at most; 0 is all (default %d on a terminal, otherwise all)", recentRuns))
	flags.BoolVar(&c.asJSON, "json", false, "print a line of JSON for each run")
	_ = cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(conversation.States(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *runsCommand) execute(cmd *cobra.Command, args []string) error {
	if err := c.settleFilter(cmd, args); err != nil {
		return err
	}
	onTerminal := !c.asJSON && display.IsTerminal(os.Stdout)
	abridged := onTerminal && !cmd.Flags().Changed("limit")
	if abridged {
		c.filter.Limit = recentRuns + 1
	}
	list, err := listRuns(cmd.Context(), c.filter)
	notes := display.NewScreen(os.Stderr)
	switch {
	case err != nil:
		return err
	case c.asJSON:
		return failed(writeRunsJSON(list))
	case len(list) == 0 && cmd.Flags().NFlag()+len(args) == 0:
		notes.Note("No runs yet. Try `rssrun demo`.")
		return nil
	case len(list) == 0:
		notes.Note("No run matches.")
		return nil
	case abridged && len(list) > recentRuns:
		list = list[:recentRuns]
		defer notes.Note("These are the newest %d; -n 0 lists all.", recentRuns)
	}
	rows := runRows(list, c.filter.EachRun)
	if onTerminal {
		_, err = os.Stdout.WriteString(fitRuns(rows, terminalWidth(os.Stdout), time.Now()))
		return failed(err)
	}
	return failed(writeRunsTable(rows))
}

func (c *runsCommand) settleFilter(cmd *cobra.Command, args []string) error {
	for _, state := range c.filter.States {
		if !slices.Contains(conversation.States(), state) {
			return usageError(cmd, "status %q is not one of %s", state, strings.Join(conversation.States(), ", "))
		}
	}
	if c.since.Duration < 0 || c.before.Duration < 0 {
		return usageError(cmd, "--since and --older-than count back from now, so they cannot be negative")
	}
	if cmd.Flags().Changed("since") {
		c.filter.Since = time.Now().Add(-c.since.Duration)
	}
	if cmd.Flags().Changed("older-than") {
		c.filter.Before = time.Now().Add(-c.before.Duration)
	}
	// An unset variable must not select everything, as the list may be piped to rm.
	if cmd.Flags().Changed("workspace") && c.filter.Workspace == "" || cmd.Flags().Changed("status") && len(c.filter.States) == 0 ||
		cmd.Flags().Changed("model") && c.filter.Model == "" || slices.Contains(args, "") {
		return usageError(cmd, "a filter is empty; give it a value, or drop it")
	}
	c.filter.Workspace, c.filter.Below = config.ExpandHome(c.filter.Workspace), true
	c.filter.Text, c.filter.Limit, c.filter.EachRun = strings.Join(args, " "), int(c.limit), c.filter.EachRun || c.asJSON
	return nil
}

func listRuns(ctx context.Context, filter conversation.Filter) (list []*conversation.Summary, err error) {
	err = withHost(ctx, nil, func(h *host.Host) (err error) {
		list, err = conversation.List(ctx, h, filter)
		return failed(err)
	})
	return list, err
}

func writeRunsJSON(runs []*conversation.Summary) error {
	for _, run := range runs {
		waitsFor, _ := run.WaitsFor()
		err := printJSON(struct {
			ID      string    `json:"id"`
			Status  string    `json:"status"`
			Title   string    `json:"title"`
			Program string    `json:"program"`
			Created time.Time `json:"created"`
			Updated time.Time `json:"updated"`
			host.Overview
			Conversation string `json:"conversation"`
			WaitsFor     string `json:"waits_for,omitempty"`
		}{run.ID, run.State(), run.Title, run.Program, run.Created, run.Updated, run.Overview, run.First, waitsFor})
		if err != nil {
			return err
		}
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

// stopTimeout outlasts a driver's clean-up, so it runs out only for one that is frozen.
const stopTimeout = 15 * time.Second

func newStopCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stop RUN",
		Short: "Cancel a run, whichever process drives it",
		Long: `Cancel a run that is running, suspended or crashed, wait for it to end, and say how it did.
A run that has ended is left as it is.`,
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withRun(cmd.Context(), args[0], orRefuse, func(h *host.Host, id string) error {
				return failed(stop(cmd.Context(), h, id, asJSON))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's last event as JSON")
	return cmd
}

func stop(ctx context.Context, h *host.Host, id string, asJSON bool) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	screen := display.NewScreen(os.Stderr)
	screen.Wait("stopping run " + id)
	asked := time.Now()
	outcome, err := h.Stop(ctx, id)
	screen.Rest()
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("run %s has not ended after %s; the request stands, and takes effect when its process wakes or it is resumed", id, stopTimeout)
	case err != nil:
		return err
	case asJSON:
		return display.WriteEvent(os.Stdout, outcome)
	}
	how := strings.TrimPrefix(string(outcome.Type), "run.")
	if outcome.Type == host.RunFailed {
		how += " with " + display.Line(outcome.Error.Code, titleWidth)
	}
	if outcome.Type != host.RunCancelled || outcome.Time.Before(asked) {
		how = "had already ended: " + how
	}
	_, err = fmt.Println("run", id, how)
	return err
}

package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/server/viewer"
)

func newShowCommand() *cobra.Command {
	var asJSON, asHTML bool
	var output string
	cmd := &cobra.Command{
		Use:               "show RUN",
		Short:             "Show what a run did",
		Long:              "Show what a run did. RUN is an id, a unique prefix of one, or last.",
		Example:           "  rssrun show last --html -o run.html",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			show := showTranscript
			switch {
			case asHTML && asJSON:
				return usageError(cmd, "choose --html or --json")
			case output != "" && !asHTML:
				return usageError(cmd, "-o goes with --html")
			case asHTML && (output == "" || output == "-") && display.IsTerminal(os.Stdout):
				return usageError(cmd, "--html writes a web page: add -o FILE")
			case asJSON:
				show = showJSON
			}
			return withRun(cmd.Context(), args[0], orNewest, func(h *host.Host, id string) error {
				if asHTML {
					return showHTML(cmd.Context(), h, id, output)
				}
				return failed(show(cmd.Context(), h, id))
			})
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&asHTML, "html", false, "write the timeline as one web page")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` for --html; the default is standard output")
	return cmd
}

func showHTML(ctx context.Context, h *host.Host, id, output string) error {
	save := func(w io.Writer) error { return viewer.Save(ctx, w, h, id) }
	if output == "" || output == "-" {
		return failed(save(os.Stdout))
	}
	return writeAtomically(output, save)
}

func showJSON(ctx context.Context, h *host.Host, id string) error {
	for event, err := range h.Events(ctx, id, 0) {
		if err == nil {
			err = display.WriteEvent(os.Stdout, event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func showTranscript(ctx context.Context, h *host.Host, id string) error {
	screen := display.NewScreen(os.Stdout)
	transcript := display.NewTranscript(screen, display.Review)
	var last host.Event
	stopped := false
	for event, err := range h.Events(ctx, id, 0) {
		if err != nil {
			return err
		}
		last = event
		transcript.Show(event)
		if stopped = event.Type.Terminal() || event.Type == host.RunSuspended; stopped {
			transcript.Close(event)
		}
	}
	if !stopped {
		info, err := h.Info(ctx, id)
		if err != nil {
			return err
		}
		screen.Note("%s · run %s", conversation.StateOf(info), id)
		if info.Crashed {
			screen.Suggest("To go on:", "rssrun resume "+id)
		}
	}
	transcript.ShowNext(last)
	return screen.Err()
}

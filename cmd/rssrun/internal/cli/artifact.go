package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newArtifactCommand() *cobra.Command {
	group := &cobra.Command{Use: "artifact", Short: "Read output that was too large to show a model whole"}
	group.AddCommand(&cobra.Command{
		Use:   "cat RUN ID",
		Short: "Print an artifact of a run",
		Long: `Print an artifact of a run. A pipe or a file gets the stored bytes; on a terminal,
control characters are made visible.`,
		Args:              takes("RUN", "ID"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withRun(cmd.Context(), args[0], orNewest, func(h *host.Host, runID string) error {
				return catArtifact(cmd.Context(), h, runID, strings.TrimPrefix(args[1], artifacts.Scheme))
			})
		},
	})
	return group
}

func catArtifact(ctx context.Context, h *host.Host, runID, id string) error {
	artifact, err := h.Artifact(ctx, runID, id)
	if err != nil {
		return err
	}
	defer artifact.Close()
	var content io.Reader = artifact
	if display.IsTerminal(os.Stdout) {
		content = display.TextReader(artifact)
	}
	_, err = io.Copy(os.Stdout, content)
	return failed(err)
}

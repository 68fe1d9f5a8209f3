package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newExportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "export RUN -o FILE",
		Short: "Write a run to one file, which replay takes on any machine",
		Long: `Write a run's journal and program to one file, which "rssrun replay" takes on any machine.
It holds the whole conversation, with all that the tools read, but no keys and no artifacts.`,
		Example:           "  rssrun export last -o fix.rssrun",
		Args:              takes("RUN"),
		ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" || output == "-" && display.IsTerminal(os.Stdout) {
				return usageError(cmd, "missing -o FILE")
			}
			return withRun(cmd.Context(), args[0], orNewest, func(h *host.Host, id string) error {
				recording, err := h.Recording(cmd.Context(), id)
				switch {
				case err != nil:
					return failed(err)
				case output == "-":
					return failed(recording.Export(os.Stdout))
				}
				return writeAtomically(output, recording.Export)
			})
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write; - is standard output")
	return cmd
}

// writeAtomically leaves either the whole new file, for its owner alone, or what was there before.
func writeAtomically(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; -o takes a file's name, or - for standard output", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".rssrun-export-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err = errors.Join(write(draft), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return failed(fmt.Errorf("write %s: %w", path, err))
	}
	return nil
}

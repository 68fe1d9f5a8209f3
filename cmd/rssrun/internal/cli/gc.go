package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

func newGCCommand() *cobra.Command {
	age := config.Duration{Duration: 30 * config.Day}
	var size config.Size
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free old runs, artifacts and caches",
		Long: `Free runs that ended long ago, build caches and compiled programs that have long been unused,
and artifacts that no run can read. With --max-size, free more until the rest fits:
caches first, then ended runs, oldest first.

A run that is running, crashed or suspended is kept, as is one that holds rescued files
of yours or a draft that you have not applied, and all that a kept run needs.`,
		Example: `  rssrun gc --dry-run
  rssrun gc --older-than 7d --max-size 2GB`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case age.Duration < 0:
				return usageError(cmd, "--older-than cannot be negative")
			case size == 0 && cmd.Flags().Changed("max-size"):
				return usageError(cmd, "--max-size must be above zero; --older-than 0 frees all that can be freed")
			}
			options := host.GCOptions{Before: time.Now().Add(-age.Duration), MaxSize: int64(size), DryRun: dryRun}
			return withHost(cmd.Context(), nil, func(h *host.Host) error { return collect(cmd.Context(), h, options) })
		},
	}
	cmd.Flags().Var(&age, "older-than", "free what ended or was last used more than this `TIME` ago, such as 12h or 7d")
	cmd.Flags().Var(&size, "max-size", "free more until runs and caches take at most this `SIZE`, such as 2GB")
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "list what would be freed, and free nothing")
	return cmd
}

func collect(ctx context.Context, h *host.Host, options host.GCOptions) error {
	screen := display.NewScreen(os.Stderr)
	screen.Wait("collecting")
	report, err := h.GC(ctx, options)
	screen.Rest()
	if err != nil && len(report.Freed) == 0 {
		return failed(err)
	}
	_, writeErr := os.Stdout.WriteString(display.Text(describeGC(report, options.DryRun)))
	if err == nil && options.MaxSize > 0 && report.KeptBytes > options.MaxSize {
		screen.Warn("that is over --max-size, but it is needed by runs that have not ended or that hold rescued files or an unapplied draft; `rssrun stop` or `rssrun rm` lets one go")
	}
	return failed(errors.Join(err, writeErr))
}

func describeGC(report host.GCReport, dryRun bool) string {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	if len(report.Freed) == 0 {
		return fmt.Sprintf("nothing to free; %s kept\n", size(report.KeptBytes))
	}
	var text strings.Builder
	var total int64
	counts := map[host.GarbageKind]int{}
	for _, item := range report.Freed {
		fmt.Fprintf(&text, "%9s  %s %s\n", size(item.Bytes), item.Kind, item.Name)
		total += item.Bytes
		counts[item.Kind]++
	}
	var kinds []string
	for _, kind := range []host.GarbageKind{host.EndedRun, host.OrphanedArtifacts, host.OrphanedProgram, host.OrphanedScratch, host.OrphanedDraft, host.BuildCache, host.SourceBuild, host.CompiledProgram} {
		if counts[kind] > 0 {
			kinds = append(kinds, display.Count(counts[kind], string(kind)))
		}
	}
	verb := "freed"
	if dryRun {
		verb = "would free"
	}
	fmt.Fprintf(&text, "%s %s (%s); %s kept\n", verb, size(total), strings.Join(kinds, ", "), size(report.KeptBytes))
	return text.String()
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/programcache"
)

func newReplayCommand() *cobra.Command {
	var program string
	var sandbox *config.Flags
	cmd := &cobra.Command{
		Use:   "replay RUN|FILE [--program PROGRAM]",
		Short: "Run a loop against a run's journal, with no model and no effects",
		Long: `Run a loop against the journal of a run, or against a file from "rssrun export". It needs
no key, network or workspace, and changes nothing.

With --program it is a regression test for a changed loop: the status is 0 if the
loop makes the same requests, and 1, with the first step that differs, if not.`,
		Example: `  rssrun replay last
  rssrun replay fix.rssrun --program agent.wasm`,
		Args: takes("RUN"),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			runs, directive := completeRun(cmd, args, typed)
			return runs, directive &^ cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("program") && program == "" {
				return usageError(cmd, "--program is empty") // as from an unset variable, which must not pass a test
			}
			return untilSignal(cmd, func(ctx context.Context) error {
				if namesFile(args[0]) {
					return replayFile(ctx, args[0], program, sandbox)
				}
				return withRun(ctx, args[0], orNewest, func(h *host.Host, id string) error {
					recording, err := h.Recording(ctx, id)
					if err != nil {
						return err
					}
					return replay(ctx, h, recording, program, sandbox)
				})
			})
		},
	}
	cmd.Flags().StringVar(&program, "program", "", "replay with this `PROGRAM` instead of the run's own")
	sandbox = addSandboxFlag(cmd, confinesBuilds)
	return cmd
}

func namesFile(ref string) bool {
	info, err := os.Stat(ref)
	return strings.ContainsAny(ref, `./\`) || ref != "last" && err == nil && !info.IsDir()
}

// replayFile gives the host an empty store, so that the user's is neither needed nor made.
func replayFile(ctx context.Context, path, program string, sandbox *config.Flags) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; replay takes a run, or what `rssrun export` wrote", path)
	}
	recording, err := host.ReadRecording(path)
	if err != nil {
		return err
	}
	state, err := os.MkdirTemp("", "rssrun-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(state)
	dirs, _ := config.FindDirs() // with no home folder, the cache is temporary too
	h, err := host.Open(ctx, host.Options{StateDir: state, CacheDir: dirs.Cache})
	if err != nil {
		return err
	}
	defer h.Close()
	return replay(ctx, h, recording, program, sandbox)
}

func replay(ctx context.Context, h *host.Host, recording *host.Recording, ref string, sandbox *config.Flags) (err error) {
	screen := display.NewScreen(os.Stderr)
	defer screen.Rest()
	var program *programcache.Program
	if ref != "" {
		loader, err := loaderFor(ref, h, sandbox, screen)
		if err != nil {
			return err
		}
		if program, err = loader.Load(ctx, ref); err != nil {
			return err
		}
	}
	screen.Wait("replaying")
	steps, err := h.Replay(ctx, recording, program)
	screen.Rest()
	divergence, diverged := errors.AsType[*host.Divergence](err)
	switch {
	case ctx.Err() != nil:
		return &exitError{status: exitCancelled}
	case diverged:
		screen.ShowDivergence(divergence)
		return &exitError{status: exitFailed}
	case err == nil:
		_, err = fmt.Printf("run %s replays the same: %s\n", display.Line(recording.RunID(), titleWidth), display.Count(steps, "step"))
	}
	return failed(err)
}

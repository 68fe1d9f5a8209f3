package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/scenario"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/programcache/source"
)

type testCommand struct {
	folder  string
	only    string
	trace   bool
	crash   bool
	sandbox *config.Flags
}

func newTestCommand() *cobra.Command {
	var c testCommand
	cmd := &cobra.Command{
		Use:   "test [PROGRAM]",
		Short: "Run a loop's scenarios and exported runs, offline",
		Long: `Play each scenarios/*.toml to a loop, and replay each exported run in that folder against it.
PROGRAM defaults to the current folder. No model is called, waits take no time, and no run is kept.

The status is 1 if any fails, and 2 if there is nothing to test.`,
		Example: `  rssrun test
  rssrun test myloop --run greeting --trace`,
		Args: takesAtMostOne,
		RunE: func(cmd *cobra.Command, args []string) error {
			return untilSignal(cmd, func(ctx context.Context) error { return c.execute(ctx, append(args, ".")[0]) })
		},
	}
	cmd.Flags().StringVar(&c.folder, "scenarios", "", "take them from `DIR`, instead of the program's own folder")
	cmd.Flags().StringVar(&c.only, "run", "", "run only those whose file name contains `TEXT`")
	cmd.Flags().BoolVar(&c.crash, "crash", false, "play each scenario again with a crash after every step, and expect the same outcome")
	addTraceFlag(cmd, &c.trace)
	c.sandbox = addSandboxFlag(cmd, "confine the build and commands; off gives them all of your authority")
	return cmd
}

func (c *testCommand) execute(ctx context.Context, ref string) error {
	paths, err := c.find(ref)
	if err != nil {
		return err
	}
	options, err := config.Load(c.sandbox)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "rssrun-test-")
	if err != nil {
		return err
	}
	defer func() { _ = grants.RemoveTree(scratch) }()
	screen := display.NewScreen(os.Stderr)
	defer screen.Rest()
	// The host shares only the user's cache, and keeps commands out of the rest.
	apart := hostOptions(options.Dirs)
	apart.StateDir, apart.Private = filepath.Join(scratch, "state"), append(apart.Private, apart.StateDir)
	apart.Trace = traceTo(screen, c.trace)
	runner := scenario.Runner{Scratch: scratch, Unconfined: !options.Sandbox.On, Crash: c.crash}
	if err := runner.Open(ctx, apart); err != nil {
		return err
	}
	defer runner.Host.Close()

	loader := conversation.Loader{Host: runner.Host, Options: options, Progress: screen}
	runner.Load = loader.Load
	if runner.Program, err = runner.Load(ctx, ref); err != nil {
		return err
	}
	failures := 0
	for _, path := range paths {
		problems := runner.Run(ctx, path)
		if ctx.Err() != nil {
			return &exitError{status: exitCancelled}
		}
		reportTest(path, problems)
		if len(problems) > 0 {
			failures++
		}
	}
	fmt.Printf("%d passed, %d failed\n", len(paths)-failures, failures)
	if failures > 0 {
		return &exitError{status: exitFailed}
	}
	return nil
}

func (c *testCommand) find(ref string) ([]string, error) {
	home := ref
	if strings.HasPrefix(ref, "builtin:") {
		home = "."
	} else if info, err := os.Stat(ref); err != nil {
		return nil, fmt.Errorf("cannot use the program %s: %w", ref, errors.Unwrap(err))
	} else if !info.IsDir() {
		home = filepath.Dir(ref)
	}
	if c.folder == "" {
		c.folder = filepath.Join(home, source.ScenarioFolder)
	}
	all, err := scenario.Find(c.folder)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !strings.Contains(filepath.Base(path), c.only) })
	switch {
	case len(all) == 0:
		return nil, fmt.Errorf("nothing to test: there is no scenario (*.toml) or exported run in %s; `rssrun new` writes an example", c.folder)
	case len(paths) == 0:
		return nil, fmt.Errorf("nothing to test: no name in %s contains %q", c.folder, c.only)
	}
	return paths, nil
}

func reportTest(path string, problems []error) {
	verdict := "ok  "
	if len(problems) > 0 {
		verdict = "FAIL"
	}
	fmt.Println(verdict, display.Text(path))
	for _, problem := range problems {
		text := strings.TrimPrefix(problem.Error(), path+": ")
		if divergence, ok := errors.AsType[*host.Divergence](problem); ok {
			var shown strings.Builder
			display.NewScreen(&shown).ShowDivergence(divergence)
			text = strings.TrimSpace(shown.String())
		}
		fmt.Println("     " + strings.ReplaceAll(display.Text(text), "\n", "\n       "))
	}
}

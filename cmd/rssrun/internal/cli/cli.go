// Package cli is the rssrun command line. Each command is one file.
package cli

//go:generate go test -run TestFlagsPageIsCurrent -update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// Main runs a command line on the process's standard streams, and returns its exit status.
func Main(args []string) int {
	keepOwnerAccess()
	root := newRoot()
	root.SetArgs(keepNegativeValue(args))
	ctx, flush := startTracing(context.Background())
	defer flush()
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	status := exitNotStarted
	if exit, ok := errors.AsType[*exitError](err); ok {
		status, err = exit.status, exit.cause
	}
	if err != nil {
		display.NewScreen(os.Stderr).Error(err)
	}
	return status
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "rssrun",
		Short: "Run an LLM agent's loop as WebAssembly, with every step checked and journaled",
		Example: `  rssrun demo
  rssrun models
  rssrun run --model MODEL -p "fix the failing test"`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("rssrun {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		newRunCommand(),
		newChatCommand(),
		newACPCommand(),
		newDemoCommand(),
		newNewCommand(),
		newBuildCommand(),
		newTestCommand(),
		newEvalCommand(),
		newRunsCommand(),
		newShowCommand(),
		newResumeCommand(),
		newSignalCommand(),
		newApproveCommand(),
		newDenyCommand(),
		newStopCommand(),
		newDiffCommand(),
		newApplyCommand(),
		newUndoCommand(),
		newRedoCommand(),
		newForkCommand(),
		newReplayCommand(),
		newExportCommand(),
		newRemoveCommand(),
		newGCCommand(),
		newArtifactCommand(),
		newUICommand(),
		newServeCommand(),
		newWorkerCommand(),
		newModelsCommand(),
		newMCPCommand(),
		newDoctorCommand(),
		newVersionCommand(),
	)
	root.InitDefaultCompletionCmd()
	refuseUnknownCommands(root)
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics makes a mistyped command an error after `rssrun help` too.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, err := root.Find(args)
		if err != nil || !topic.HasSubCommands() {
			return err
		}
		return topic.ValidateArgs(rest)
	}
}

// refuseUnknownCommands makes a mistyped command an error at every level.
// Below the top, cobra would print the help and report success.
func refuseUnknownCommands(group *cobra.Command) {
	if !group.HasSubCommands() {
		return
	}
	group.SuggestionsMinimumDistance = 2
	group.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	group.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return usageError(cmd, "unknown command %q", args[0])
	}
	for _, child := range group.Commands() {
		refuseUnknownCommands(child)
	}
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, "missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return usageError(cmd, "unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

func takesAtMostOne(cmd *cobra.Command, args []string) error {
	return takes()(cmd, args[min(len(args), 1):])
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, numeric := errors.AsType[*strconv.NumError](err); numeric && invalid.GetFlag().Value.Type() != "bool" {
			kind := "a count"
			if invalid.GetFlag().Value.Type() == "float64" {
				kind = "a number"
			}
			return usageError(cmd, "--%s takes %s, not %q", invalid.GetFlag().Name, kind, invalid.GetValue())
		}
	}
	return usageError(cmd, "%v", err)
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

package cli

import (
	"context"
	"errors"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/demo"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
)

func newDemoCommand() *cobra.Command {
	var asJSON bool
	confined := config.Switch{On: true}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fix a failing test in a sample repository, with no key and no network",
		Long: `Copy a sample repository to a temporary folder, and fix its failing test.
The loop and the tools are real; the model is a script.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return untilSignal(cmd, func(ctx context.Context) error { return runDemo(ctx, newWatcher(asJSON), confined) })
		},
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().Var(&confined, "sandbox", "confine the sample's test, if this machine has a sandbox")
	return cmd
}

func runDemo(ctx context.Context, w *watcher, confined config.Switch) error {
	if _, err := exec.LookPath("sh"); err != nil {
		return errors.New("the demo's test is a shell script; put sh on the PATH")
	}
	workspace, err := demo.NewWorkspace()
	if err != nil {
		return err
	}
	w.Screen.Note("The model is scripted. The Wasm loop, the tools and the journal are real.")
	if confined.On {
		if report := sandbox.Probe(ctx); report.Tier == sandbox.TierNone && ctx.Err() == nil {
			confined.On = false
			w.Screen.Note("The demo's commands are rssrun's own, so they run with no sandbox here: %s.", report.Reason)
			w.Screen.Note("A real run refuses commands on this machine, unless you pass --sandbox off.")
		}
	}
	w.Screen.Note("Workspace: %s", workspace)
	w.Screen.Note("Task: %s\n", demo.Prompt)
	err = withHost(ctx, nil, func(h *host.Host) error {
		c, err := conversation.New(h, config.Demo(workspace, confined), "", w.Screen)
		if err == nil {
			err = c.Prepare(ctx, conversation.DefaultProgram)
		}
		if err != nil {
			return err
		}
		defer c.Close()
		return w.start(ctx, c, demo.Prompt)
	})
	if err == nil {
		w.Screen.Note("\nRead it again:      rssrun show last")
		w.Screen.Note(`With a real model:  rssrun run --model MODEL -p "fix the failing test"`)
	}
	return err
}

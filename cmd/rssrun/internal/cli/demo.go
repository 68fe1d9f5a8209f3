package cli

import (
	"errors"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/demo"
	"github.com/rssrun/rssrun/host"
)

func newDemoCommand() *cobra.Command {
	var asJSON bool
	sandbox := config.Switch{On: true}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fix a failing test in a sample repository, with no key and no network",
		Long: `Copy a sample repository to a temporary folder, and fix its failing test.
The loop and the tools are real; the model is a script.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, newWatcher(asJSON), sandbox) },
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().Var(&sandbox, "sandbox", "confine the sample's test; off is for a machine with no sandbox")
	return cmd
}

func runDemo(cmd *cobra.Command, watcher *watcher, sandbox config.Switch) error {
	if _, err := exec.LookPath("sh"); err != nil {
		return errors.New("the demo's test is a shell script; put sh on the PATH")
	}
	model, err := demo.Model()
	if err != nil {
		return err
	}
	workspace, err := demo.NewWorkspace()
	if err != nil {
		return err
	}
	ctx, release := trapSignals(cmd.Context())
	defer release()

	watcher.screen.Note("The model is scripted. The Wasm loop, the tools and the journal are real.")
	watcher.screen.Note("Workspace: %s", workspace)
	watcher.screen.Note("Task: %s\n", demo.Prompt)
	sample := job{program: defaultProgram, task: host.Task{
		Prompt:   demo.Prompt,
		Provider: model,
		Settings: host.Settings{
			Workspace: workspace,
			Model:     "script",
			Sandbox:   host.Sandbox{Off: !sandbox.On},
			Labels:    map[string]string{"provider": config.DemoProvider},
		},
	}}
	if err = sample.launch(ctx, watcher); err == nil {
		watcher.screen.Note("\nRead it again:      rssrun show last")
		watcher.screen.Note(`With a real model:  rssrun run --model MODEL -p "fix the failing test"`)
	}
	return err
}

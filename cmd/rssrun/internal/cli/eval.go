package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/eval"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

type evalCommand struct {
	eval.Eval
	models, programs []string
	checkTimeout     config.Duration
	inputFile, page  string
	asJSON, verify   bool
	options          *config.Flags
	screen           *display.Screen
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Compare models and loops on a folder of tasks",
		Long: `Try each task in DIR with each model and program, on a copy of its workspace, and check the result.
A task is a folder with workspace/, and task.toml with a prompt and a check. Limits apply to each trial.

An eval that was interrupted, or whose provider failed, goes on when you run it again.
One that has finished starts over. The status is 0 if every trial was carried out, passed or not.`,
		Example: `  rssrun eval tasks --verify
  rssrun eval tasks --models A,B --repeat 3 --max-cost 0.50 --html report.html
  rssrun eval tasks --model A --programs builtin:coding,./myloop`,
		Args: takes("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.Dir, c.screen = args[0], display.NewScreen(os.Stderr)
			defer c.screen.Rest()
			return untilSignal(cmd, func(ctx context.Context) error { return c.execute(ctx, cmd) })
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&c.models, "models", nil, "the models to compare, as `A,B`; by default the one that run would use")
	flags.StringSliceVar(&c.programs, "programs", []string{conversation.DefaultProgram}, "the loops to compare, as `P,Q`")
	flags.IntVar(&c.Repeat, "repeat", 1, "make `N` trials of each")
	flags.IntVar(&c.Parallel, "parallel", 4, "run `N` trials at once")
	flags.BoolVar(&c.asJSON, "json", false, "print a line of JSON for each trial, in place of the table")
	flags.StringVar(&c.page, "html", "", "also write the results to `FILE`, as a web page")
	flags.BoolVar(&c.Fresh, "fresh", false, "start over, even if the last eval did not finish")
	flags.BoolVar(&c.Reuse, "reuse", false, "keep the results of a finished eval, and run only what is new or changed")
	flags.BoolVar(&c.verify, "verify", false, "call no model; check that each task fails as it is, and passes with its solution/")
	flags.Var(&c.checkTimeout, "check-timeout", "the `TIME` that a check may take; by default the task's, or 2m")
	flags.StringVar(&c.inputFile, "input", "", "a `FILE` of JSON for the loops")
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.SortFlags = false
	c.options = config.AddFlags(all)
	all.Lookup("timeout").Usage = "the `TIME` that a trial may take; by default the task's, or 15m"
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"workspace", "draft", "publish"}, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	for _, pair := range [][]string{{"model", "models"}, {"fresh", "reuse"}, {"verify", "json"}, {"verify", "html"}} {
		cmd.MarkFlagsMutuallyExclusive(pair...)
	}
	return cmd
}

func (c *evalCommand) execute(ctx context.Context, cmd *cobra.Command) (err error) {
	if err := c.checkFlags(cmd); err != nil {
		return err
	}
	if c.Tasks, err = eval.ReadTasks(c.Dir); err != nil {
		return err
	}
	if err := c.settle(cmd); err != nil {
		return err
	}
	if c.Checker.Options.Sandbox.On && sandbox.Probe(ctx).Tier == sandbox.TierNone {
		return errors.New("checks run the model's code, and no sandbox works here; `rssrun doctor` says why, and --sandbox off does without")
	}
	if c.verify {
		return c.verifyTasks(ctx)
	}
	hideTasks := func(options *host.Options) { options.Private = append(options.Private, c.Checker.Private...) }
	return withHost(ctx, hideTasks, func(h *host.Host) error {
		c.Host, c.Progress, c.Finished = h, c.screen, c.showTrial
		results, err := c.Run(ctx)
		if err != nil && ctx.Err() != nil {
			c.screen.Note("interrupted; the same command goes on from here")
		}
		if err != nil {
			return err
		}
		return c.report(results)
	})
}

func (c *evalCommand) checkFlags(cmd *cobra.Command) error {
	for flag, names := range map[string][]string{"models": c.models, "programs": c.programs} {
		for i, name := range names {
			if names[i] = strings.TrimSpace(name); slices.Contains(names[:i], names[i]) {
				return usageError(cmd, "--%s names %q twice; --repeat makes more trials", flag, name)
			}
		}
		if cmd.Flags().Changed(flag) && (len(names) == 0 || slices.Contains(names, "")) {
			return usageError(cmd, "--%s has an empty name", flag)
		}
	}
	if c.Repeat < 1 || c.Parallel < 1 || c.checkTimeout.Duration < 0 {
		return usageError(cmd, "--repeat, --parallel and --check-timeout must be above zero")
	}
	if cmd.Flags().Changed("html") { // now, and not once the trials are paid for
		folder, err := os.Stat(filepath.Dir(c.page))
		if file, _ := os.Stat(c.page); c.page == "" || strings.HasPrefix(c.page, "-") || err != nil || !folder.IsDir() || file != nil && file.IsDir() {
			return usageError(cmd, "--html takes a file in a folder that exists, not %q", c.page)
		}
	}
	return nil
}

// settle gives each model the options that run would, less those for working by hand.
func (c *evalCommand) settle(cmd *cobra.Command) (err error) {
	for i := range max(1, len(c.models)) {
		if len(c.models) > 0 {
			_ = cmd.Flags().Set("model", c.models[i]) // it takes any string
		}
		options, err := config.Load(c.options)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("timeout") {
			if c.Timeout = options.Timeout.Duration; c.Timeout == 0 {
				c.Timeout = 365 * 24 * time.Hour // as for run, 0 is no limit
			}
		}
		if !cmd.Flags().Changed("mode") {
			options.Mode = string(tool.WorkspaceMode)
		}
		options.Draft, options.Publish, options.Timeout = false, nil, config.Duration{}
		for _, program := range c.programs {
			c.Contenders = append(c.Contenders, eval.Contender{Options: options, Program: config.ExpandHome(program)})
		}
	}
	c.Checker = &eval.Checker{Options: c.Contenders[0].Options, Timeout: c.checkTimeout.Duration}
	for _, task := range c.Tasks {
		c.Checker.Private = append(c.Checker.Private, task.Private()...)
	}
	if cmd.Flags().Changed("input") {
		c.Input, err = config.ReadInput(c.inputFile)
	}
	return err
}

func (c *evalCommand) showTrial(r eval.Result) error {
	facts := []string{r.Outcome(), r.Task, r.Model, r.Program}
	if r.RunID != "" {
		facts = append(facts, "run "+r.RunID)
	}
	if r.Reused {
		facts = append(facts, "from an earlier command")
	}
	if r.Reason != "" {
		facts = append(facts, r.Reason)
	}
	if len(r.Restored) > 0 {
		facts = append(facts, "restored for the check: "+strings.Join(r.Restored, ", "))
	}
	c.screen.Note("%s", display.Line(strings.Join(facts, " · "), 600))
	c.screen.Wait("running trials")
	if !c.asJSON {
		return nil
	}
	c.screen.Rest()
	line, err := json.Marshal(r)
	if err == nil {
		_, err = os.Stdout.Write(display.JSONLine(line))
	}
	return failed(err)
}

func (c *evalCommand) report(results []eval.Result) error {
	c.screen.Rest()
	report := eval.NewReport(c.Dir, results)
	var faults []error
	if !c.asJSON {
		faults = append(faults, report.WriteTable(os.Stdout))
	}
	if c.page != "" {
		var page bytes.Buffer
		if err := errors.Join(report.WritePage(&page), os.WriteFile(c.page, page.Bytes(), 0o666)); err != nil {
			faults = append(faults, fmt.Errorf("%w; --reuse writes the page without running the trials again", err))
		}
	}
	if missing := slices.DeleteFunc(slices.Clone(results), func(r eval.Result) bool { return r.Passed != nil }); len(missing) > 0 {
		faults = append(faults, fmt.Errorf("%d of %s could not be carried out; the same command tries only those again", len(missing), display.Count(len(results), "trial")))
	}
	return failed(errors.Join(faults...))
}

func (c *evalCommand) verifyTasks(ctx context.Context) error {
	faulty := 0
	for _, task := range c.Tasks {
		c.screen.Wait("checking " + task.Name)
		err := c.Checker.Verify(ctx, task)
		if c.screen.Rest(); ctx.Err() != nil {
			return ctx.Err()
		}
		switch name := display.Path(task.Name); {
		case err != nil:
			faulty++
			fmt.Printf("FAIL  %s: %s\n", name, display.Text(err.Error()))
		case task.HasSolution():
			fmt.Printf("ok    %s\n", name)
		default:
			fmt.Printf("ok    %s fails as it is, and has no solution/ to try\n", name)
		}
	}
	if faulty > 0 {
		return failed(fmt.Errorf("%d of %s did not hold", faulty, display.Count(len(c.Tasks), "task")))
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

const defaultProgram = "builtin:coding"

// jobFlags are the flags that run and chat share.
type jobFlags struct {
	earlier    string
	inputFile  string
	schemaFile string
	trace      bool
	options    *config.Flags
}

func (f *jobFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.earlier, "continue", "", "start from the conversation of `RUN`, which has ended")
	flags.StringVar(&f.inputFile, "input", "", "a `FILE` of JSON for the loop")
	flags.StringVar(&f.schemaFile, "output-schema", "", "a `FILE` with a JSON Schema that the answer must meet")
	addTraceFlag(cmd, &f.trace)
	f.options = config.AddFlags(flags)
}

// A job is a task as a command line gives it.
type job struct {
	program string
	trace   bool
	options config.Options
	task    host.Task
}

// read settles all of a job but its prompt.
func (f *jobFlags) read(ctx context.Context, cmd *cobra.Command, args []string) (*job, error) {
	j := &job{program: defaultProgram, trace: f.trace}
	if len(args) == 1 {
		j.program = args[0]
	}
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	j.task.UserRules = filepath.Join(dirs.Config, "AGENTS.md")
	if cmd.Flags().Changed("continue") {
		err = withRun(ctx, f.earlier, func(h *host.Host, id string) error {
			j.task.Continue = id
			earlier, err := h.Settings(ctx, id)
			if err == nil {
				j.options, err = config.ResolveAfter(dirs, f.options, earlier)
			}
			return err
		})
	} else {
		j.options, err = config.Resolve(dirs, f.options)
	}
	if err == nil {
		err = j.choose(j.options)
	}
	if err == nil && cmd.Flags().Changed("input") {
		j.task.Input, err = config.ReadInput(f.inputFile)
	}
	if err == nil && cmd.Flags().Changed("output-schema") {
		j.task.OutputSchema, err = config.ReadSchema(f.schemaFile)
	}
	return j, err
}

// choose gives the job these options, or fails and leaves it as it was.
func (j *job) choose(options config.Options) error {
	model, err := options.NewProvider()
	if err == nil {
		j.options, j.task.Settings, j.task.Provider = options, options.Settings(), model
	}
	return err
}

func (j *job) warnOfShutdown(screen *display.Screen) {
	if warning := j.options.ShutdownWarning(time.Now()); warning != "" {
		screen.Warn(warning)
	}
}

// within opens a host, gives the task its programs and tools, and calls use.
func (j *job) within(ctx context.Context, screen *display.Screen, use func(*host.Host) error) error {
	defer screen.Rest()
	j.warnOfShutdown(screen)
	options, err := hostOptions()
	if err != nil {
		return err
	}
	if j.trace {
		options.Trace = traceTo(screen)
	}
	h, err := interruptible(ctx, func() (*host.Host, error) { return openTraced(ctx, options) })
	if err != nil {
		return err
	}
	var gear *equipment
	if j.task.Program, err = load(ctx, h, j.program, j.options.Sandbox, screen); err == nil {
		gear, err = equip(ctx, h, &j.options, screen)
	}
	defer gear.close()
	if err != nil && ctx.Err() != nil {
		return interrupted() // closing the host would wait for the compiler
	}
	defer h.Close()
	if err != nil {
		return err
	}
	j.task.Programs, j.task.Tools = gear.programs, gear.tools
	return use(h)
}

// launch starts the job and watches it to its end.
func (j *job) launch(ctx context.Context, w *watcher) error {
	return j.within(ctx, w.screen, func(h *host.Host) error {
		w.host = h
		j.task.Approver, j.task.Prompter = w.approver(), w.prompter()
		run, err := h.Start(ctx, j.task)
		if err != nil {
			return unlessInterrupted(ctx, err)
		}
		return w.watch(ctx, run)
	})
}

// unlessInterrupted returns err, unless it is only a sign that ctx has ended.
func unlessInterrupted(ctx context.Context, err error) error {
	if _, reported := errors.AsType[*exitError](err); err != nil && !reported && ctx.Err() != nil {
		return interrupted()
	}
	return err
}

package eval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/command"
)

const maxCheckOutput = 8 << 10

// A scratch is a trial's temporary folder.
type scratch string

func newScratch(t *Task) (scratch, error) {
	dir, err := os.MkdirTemp("", "rssrun-eval-")
	if err != nil {
		return "", err
	}
	s := scratch(realpath.Of(dir))
	if realpath.Within(string(s), t.Dir) {
		return "", errors.Join(fmt.Errorf("the temporary folder is inside %s; set TMPDIR to another", t.Dir), s.remove())
	}
	if err := overlay(string(s), filepath.Join("task", workspaceDir), t.path(workspaceDir), nil); err != nil {
		return "", errors.Join(fmt.Errorf("copy the workspace: %w", err), s.remove())
	}
	return s, nil
}

// task stands for the task's folder. Until the check, it holds only the workspace.
func (s scratch) task() string      { return filepath.Join(string(s), "task") }
func (s scratch) workspace() string { return filepath.Join(s.task(), workspaceDir) }

// work is where the trial's files wait while a copy is checked, so that a check that was cut off can start again.
func (s scratch) work() string { return filepath.Join(string(s), "work") }

func (s scratch) exists() bool { return s != "" && (isDir(s.workspace()) || isDir(s.work())) }

func (s scratch) remove() error { return grants.RemoveTree(string(s)) }

// stage lays out what the check sees, at the path where the trial worked, since builds and virtual environments record that.
// It returns the check's files in the workspace, and those of them that the trial had changed.
func (s scratch) stage(t *Task) (own, restored []string, err error) {
	if !isDir(s.work()) {
		if err := os.Rename(s.workspace(), s.work()); err != nil {
			return nil, nil, err
		}
	}
	protected, err := t.protected()
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(grants.RemoveTree(s.task()), os.MkdirAll(s.workspace(), 0o755)); err != nil {
		return nil, nil, err
	}
	before, beforeErr := digestFiles(t.path(workspaceDir), protected)
	after, afterErr := digestFiles(s.work(), protected)
	parts, err := t.parts()
	if err := errors.Join(beforeErr, afterErr, err); err != nil {
		return nil, nil, err
	}
	faults := []error{
		overlay(s.task(), workspaceDir, s.work(), func(name string) bool { return after[name] == "" }),
		overlay(s.task(), workspaceDir, t.path(workspaceDir), protected),
	}
	for _, part := range slices.DeleteFunc(parts, func(part string) bool { return part == workspaceDir }) {
		faults = append(faults, overlay(s.task(), part, t.path(part), nil))
	}
	for name := range before {
		own = append(own, filepath.Join(s.workspace(), name))
	}
	if hidden := t.path(hiddenDir); isDir(hidden) {
		faults = append(faults, overlay(s.task(), workspaceDir, hidden, nil), walk(hidden, nil, func(_, name string, info fs.FileInfo) error {
			if !info.IsDir() {
				own = append(own, filepath.Join(s.workspace(), name))
			}
			return nil
		}))
	}
	for _, path := range own { // or make would keep what was built from a changed one
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			faults = append(faults, os.Chtimes(path, time.Time{}, time.Now()))
		}
	}
	return own, differing(before, after), errors.Join(faults...)
}

// A Verdict is what a check came to.
type Verdict struct {
	Passed bool
	// Reason says how it failed, and Output is what it printed.
	Reason, Output string
	// Restored lists the check's files that had been changed, added or removed.
	Restored []string
}

// A Checker runs checks. They run a model's code, so they get the sandbox of its commands.
type Checker struct {
	Options config.Options
	// Private lists the folders of the tasks.
	Private []string
	// Timeout, if set, replaces each task's limit.
	Timeout time.Duration
}

// Verify fails unless a task's check fails at first, and passes with the solution, if there is one.
func (c *Checker) Verify(ctx context.Context, t *Task) error {
	if err := findCheck(t); err != nil {
		return err
	}
	verdict, err := c.checkCopy(ctx, t, false)
	if err == nil && verdict.Passed {
		return errors.New("the check passes before any work is done")
	} else if err != nil || !t.HasSolution() {
		return err
	}
	switch verdict, err = c.checkCopy(ctx, t, true); {
	case err != nil || verdict.Passed:
		return err
	case len(verdict.Restored) > 0:
		return fmt.Errorf("the solution changes %s, which the check gets as the task has it; list what a trial may change in editable", strings.Join(verdict.Restored, ", "))
	default:
		return fmt.Errorf("with the solution, %s:\n%s", verdict.Reason, verdict.Output)
	}
}

func (c *Checker) checkCopy(ctx context.Context, t *Task, solved bool) (_ Verdict, err error) {
	s, err := newScratch(t)
	if err != nil {
		return Verdict{}, err
	}
	defer func() { err = errors.Join(err, s.remove()) }()
	if solved {
		if err := overlay(s.task(), workspaceDir, t.path(solutionDir), nil); err != nil {
			return Verdict{}, err
		}
	}
	return c.check(ctx, t, s)
}

// findCheck keeps a trial from being paid for if this machine cannot check it.
func findCheck(t *Task) error {
	if program := t.Check[0]; filepath.IsAbs(program) && !realpath.Exists(program) {
		return fmt.Errorf("the check needs %s, which is missing", program)
	} else if _, err := exec.LookPath(program); err != nil && filepath.Base(program) == program {
		return fmt.Errorf("the check needs %s, which is not on PATH", program)
	}
	return nil
}

// check fails only if there is no telling whether the task was done.
func (c *Checker) check(ctx context.Context, t *Task, s scratch) (Verdict, error) {
	own, restored, err := s.stage(t)
	if err != nil {
		return Verdict{}, fmt.Errorf("prepare the check: %w", err)
	}
	argv := slices.Clone(t.Check)
	for i, word := range argv {
		argv[i] = strings.ReplaceAll(word, t.Dir+string(filepath.Separator), s.task()+string(filepath.Separator))
	}
	isTrials := false // the program is the trial's own work, so it fails the trial if it cannot start
	for _, script := range scriptsOf(argv) {
		switch path := realpath.Of(realpath.From(s.workspace(), script)); {
		case realpath.Within(path, s.workspace()) && !slices.Contains(own, path):
			isTrials = isTrials || script == argv[0]
		case realpath.Within(path, s.task()):
			mendScript(path)
		}
	}
	result, err := c.execute(ctx, s, argv, own, timeLimit(c.Timeout, t.CheckTimeout, defaultCheckTimeout))
	verdict := Verdict{Passed: result.OK, Output: result.Content, Restored: restored}
	switch {
	case err != nil:
		return verdict, fmt.Errorf("run the check: %w", err)
	case ctx.Err() != nil:
		return verdict, ctx.Err()
	case result.OK:
	case result.Error.Code == tool.NotExecuted && !isTrials:
		return verdict, errors.New("the check could not start: " + result.Content)
	default:
		verdict.Reason = "the check " + result.Error.Message
	}
	return verdict, nil
}

// mendScript undoes what editors and archives do to a script: a BOM, CRLF, and the loss of its executable bit.
// If that fails, running it says so.
func mendScript(path string) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	if text, err := textfile.Read(path, maxTaskBytes); err == nil && (bytes.HasPrefix(text, []byte("#!")) || filepath.Ext(path) == ".sh") {
		_ = os.WriteFile(path, text, 0o755)
	}
	_ = os.Chmod(path, 0o755)
}

func (c *Checker) execute(ctx context.Context, s scratch, argv, readOnly []string, timeout time.Duration) (_ tool.Result, err error) {
	root, err := fsconfine.Open(s.workspace())
	if err != nil {
		return tool.Result{}, err
	}
	defer root.Close()
	private := filepath.Join(string(s), "private")
	store, err := artifacts.Open(filepath.Join(private, "output"), artifacts.Quotas{})
	if err != nil {
		return tool.Result{}, err
	}
	given := c.Options
	options := command.Options{
		Root: root, Artifacts: store.Scope("check"), MaxOutputBytes: maxCheckOutput, Names: config.SettingNames(),
		Redactor: redact.New(slices.Concat(config.Secrets(given.Dirs), given.Secrets(), redact.InVariables(given.Env))...),
	}
	for _, name := range given.Env {
		if value, ok := os.LookupEnv(name); ok {
			options.Env = append(options.Env, name+"="+value)
		}
	}
	if box := given.Settings().Sandbox; !box.Off {
		// It gets no build cache of the trial's, where a tool or a result could have been replaced.
		options.Sandbox = &grants.Options{
			Workspace: root.Dir(), LedgerDir: filepath.Join(private, "git"), Names: options.Names,
			Private: slices.Concat(c.Private, given.Dirs.Private(), []string{given.Dirs.State, given.Dirs.Cache, private}),
			Network: box.Network, AllowRead: append(realpath.OfAll(box.AllowRead), s.task()), AllowWrite: realpath.OfAll(box.AllowWrite),
			MaxMemory: box.MaxMemory, MaxTempSize: box.MaxTempSize, MaxProcesses: box.MaxProcesses,
			Denied: func() (_, _ []string, _ error) { return nil, readOnly, nil },
		}
		if len(box.AllowHosts) > 0 && !box.Network {
			options.Sandbox.Gate = egress.NewGate(egress.Options{Allowed: box.AllowHosts, Registries: grants.RegistryHosts})
		}
	}
	runner := command.New(options)
	result := runner.Exec(ctx, argv, "", timeout)
	return result, runner.Close()
}

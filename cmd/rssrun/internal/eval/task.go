package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/textfile"
)

// The parts of a task's folder.
const (
	taskFile     = "task.toml"
	workspaceDir = "workspace"
	hiddenDir    = "hidden"
	solutionDir  = "solution"
)

const (
	maxTaskBytes        = 16 << 20
	defaultTimeout      = 15 * time.Minute
	defaultCheckTimeout = 2 * time.Minute
)

// A Task is a prompt, a workspace, and a check that succeeds once the work is done.
type Task struct {
	Name string `toml:"-"`
	// Dir is the real path of its folder.
	Dir string `toml:"-" json:"-"`

	Prompt       string           `toml:"prompt"`
	Check        []string         `toml:"check"`
	Timeout      *config.Duration `toml:"timeout"`
	CheckTimeout *config.Duration `toml:"check_timeout"`
	// Protect and Editable add to and take from the files that are the task's own when the check runs.
	Protect  []string `toml:"protect"`
	Editable []string `toml:"editable"`
}

// ReadTasks reads the task in dir, or else those in the folders below it. It reports all that are faulty.
func ReadTasks(dir string) ([]*Task, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot read the tasks in %s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name a task's folder, or a folder of tasks", dir)
	}
	var tasks []*Task
	var faults []error
	seen := map[string]bool{}
	var visit func(path, name string)
	visit = func(path, name string) {
		resolved := realpath.Of(path)
		if seen[resolved] {
			return
		}
		seen[resolved] = true
		if realpath.Exists(filepath.Join(path, taskFile)) || name != "" && isDir(filepath.Join(path, workspaceDir)) {
			task, err := readTask(path, cmp.Or(name, filepath.Base(resolved)))
			tasks, faults = append(tasks, task), append(faults, err)
			return
		}
		entries, err := os.ReadDir(path)
		faults = append(faults, err)
		for _, entry := range entries {
			if below := filepath.Join(path, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "__MACOSX" && isDir(below) {
				visit(below, strings.TrimPrefix(name+"/"+entry.Name(), "/"))
			}
		}
	}
	visit(dir, "")
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s has no tasks; a task is a folder with %s and %s/", dir, taskFile, workspaceDir)
	}
	return tasks, nil
}

func readTask(dir, name string) (*Task, error) {
	path, task := filepath.Join(dir, taskFile), &Task{Name: name, Dir: realpath.Of(dir)}
	text, err := textfile.Read(path, maxTaskBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has a %s/, but no %s", dir, workspaceDir, taskFile)
	} else if err != nil {
		return nil, err
	}
	if err := textfile.DecodeTOML(path, text, task); err != nil {
		return nil, err
	}
	if err := task.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return task, nil
}

func (t *Task) validate() error {
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New(`there is no prompt; add one, as in prompt = "Fix the failing test."`)
	case len(t.Check) == 0 || t.Check[0] == "":
		return errors.New(`there is no check; add a command that succeeds once the task is done, as in check = ["python3", "test_app.py"]`)
	case !isDir(t.path(workspaceDir)):
		return fmt.Errorf("there is no folder %s/ beside it; add the one that each trial gets a copy of", workspaceDir)
	case len(t.Check) == 1 && strings.Contains(t.Check[0], " ") && !t.has(t.Check[0]) && !realpath.Exists(realpath.From(t.path(workspaceDir), t.Check[0])):
		return errors.New(`check takes each word on its own, as in ["go", "test"]; for a shell's line, use ["sh", "-c", "LINE"]`)
	case t.Timeout != nil && t.Timeout.Duration <= 0, t.CheckTimeout != nil && t.CheckTimeout.Duration <= 0:
		return errors.New(`a time limit must be above zero, such as "10m"`)
	}
	for key, patterns := range map[string][]string{"protect": t.Protect, "editable": t.Editable} {
		for i, pattern := range patterns {
			if patterns[i] = filepath.ToSlash(filepath.Clean(pattern)); !filepath.IsLocal(pattern) || !doublestar.ValidatePattern(patterns[i]) {
				return fmt.Errorf(`%s: %q is not a path or a pattern inside the workspace, such as "tests" or "**/*.snap"`, key, pattern)
			}
		}
	}
	for _, script := range scriptsOf(t.Check) {
		if filepath.IsLocal(script) && !t.has(script) && realpath.Exists(t.path(script)) {
			return fmt.Errorf("the check runs in the workspace, which has no %s; for the one beside %s, write ../%[1]s", filepath.Clean(script), taskFile)
		}
	}
	return nil
}

func (t *Task) path(parts ...string) string {
	return filepath.Join(append([]string{t.Dir}, parts...)...)
}

// has reports whether the task itself gives the check's workspace this file.
func (t *Task) has(name string) bool {
	return realpath.Exists(t.path(workspaceDir, name)) || realpath.Exists(t.path(hiddenDir, name))
}

// HasSolution reports whether the task comes with a known fix.
func (t *Task) HasSolution() bool { return isDir(t.path(solutionDir)) }

// Private lists what a trial must not reach: the task's folder, and wherever links put its hidden parts.
func (t *Task) Private() []string {
	parts := realpath.OfAll(slices.DeleteFunc([]string{t.path(hiddenDir), t.path(solutionDir)}, func(dir string) bool { return !isDir(dir) }))
	return append(slices.DeleteFunc(parts, func(dir string) bool { return realpath.Within(dir, t.Dir) }), t.Dir)
}

// parts lists what the task's folder holds that a trial or its check can see.
func (t *Task) parts() ([]string, error) {
	entries, err := os.ReadDir(t.Dir)
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains([]string{taskFile, solutionDir, ".git"}, name) && realpath.Exists(realpath.Of(t.path(name))) {
			names = append(names, name)
		}
	}
	return names, err
}

// digest changes with anything that could change a trial's result.
func (t *Task) digest() (string, error) {
	names, err := t.parts()
	if err != nil {
		return "", err
	}
	digests := map[string]map[string]string{}
	for _, name := range names {
		if digests[name], err = digestFiles(t.path(name), nil); err != nil {
			return "", err
		}
	}
	return digestOf(t, digests), nil
}

// timeLimit is the first of a flag's limit, the task's and the default.
func timeLimit(given time.Duration, own *config.Duration, usual time.Duration) time.Duration {
	if own != nil {
		usual = own.Duration
	}
	return cmp.Or(given, usual)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

// resolve returns a cwd's name within the workspace.
func (r *Runner) resolve(cwd string) (string, error) {
	if hasNUL(cwd) {
		return "", tool.Errorf(tool.InvalidArguments, "cwd holds a NUL byte")
	}
	resolved, err := r.options.Root.Resolve(cmp.Or(cwd, "."))
	if errors.Is(err, fsconfine.ErrOutside) {
		return "", tool.Errorf(tool.PathDenied, "cwd %.200q is outside the workspace", cwd)
	}
	if err != nil {
		return "", tool.Errorf(tool.InvalidArguments, "cwd %.200q cannot be used: %v", cwd, cause(err))
	}
	return resolved, nil
}

// workingDir returns the absolute path of a folder in the workspace.
func (r *Runner) workingDir(cwd string) (string, error) {
	resolved, err := r.resolve(cwd)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(r.options.Root.Dir(), resolved)
	// Looking inside shows that it is a folder, and one that can be entered.
	switch _, err := os.Stat(dir + string(filepath.Separator) + "."); {
	case errors.Is(err, fs.ErrNotExist):
		return "", tool.Errorf(tool.NotFound, "cwd %.200q does not exist", resolved)
	case errors.Is(err, syscall.ENOTDIR):
		return "", tool.Errorf(tool.InvalidArguments, "cwd %.200q is not a folder", resolved)
	case err != nil:
		return "", fmt.Errorf("cwd %.200q cannot be entered: %w", resolved, cause(err))
	}
	return dir, nil
}

// findProgram locates argv[0] as a shell in dir would, with the given folders on PATH.
func findProgram(name, dir string, folders []string) (string, error) {
	if filepath.Base(name) != name {
		folders = []string{""}
	}
	var unusable error
	for _, folder := range folders {
		candidate := realpath.From(realpath.From(dir, folder), name)
		path, err := exec.LookPath(candidate)
		switch {
		case err == nil:
			return path, nil
		case unusable == nil && errors.Is(err, syscall.EISDIR):
			unusable = fmt.Errorf("%.200q is a folder, not a program", name)
		case unusable == nil && errors.Is(err, fs.ErrPermission) && realpath.Exists(candidate):
			unusable = fmt.Errorf("%.200q is not executable; chmod +x it, or put its interpreter first in argv", name)
		}
	}
	return "", cmp.Or(unusable, explainMissing(name, dir))
}

const shellBuiltins = "cd export source . set unset exit alias ulimit umask type command eval exec"

func explainMissing(name, dir string) error {
	const useShell = "send the line as command"
	advice := "it is not on PATH"
	switch {
	case strings.ContainsAny(name, shellSyntax):
		advice = "argv[0] is the program alone and no shell reads it; give each argument as its own item, or " + useShell
	case wordlist.Has(shellBuiltins, name):
		advice = "it is part of the shell; " + useShell + ", or cwd to change folder"
	case filepath.Base(name) != name:
		advice = "there is no such file (a relative path starts at cwd)"
	case realpath.Exists(realpath.From(dir, name)):
		advice += "; for the file in cwd, write ./" + name
	}
	return tool.Errorf(tool.NotFound, "command not found: %.200q: %s", name, advice)
}

// explainStartFailure words the refusal of a program that was found.
func explainStartFailure(name string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%.200q is not a program for this machine; a script needs a #! line, or its interpreter first in argv", name)
	case errors.Is(err, syscall.ENOENT):
		return tool.Errorf(tool.NotFound, "the interpreter of %.200q was not found; check its #! line, and that it does not end in CRLF", name)
	case errors.Is(err, syscall.E2BIG):
		return tool.Errorf(tool.TooLarge, "the command is too long for the system; pass the data as stdin or in a file")
	}
	return fmt.Errorf("cannot start %.200q: %w", name, cause(err))
}

func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/proctree"
)

// inherited names the host's variables without which programs do not start, besides PATH.
const inherited = `HOME USER LOGNAME TMPDIR LANG
	SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES`

// command finds a server's program and gives it its environment.
func command(server Server) (proctree.Command, error) {
	if server.Dir != "" {
		if info, err := os.Stat(server.Dir); err != nil || !info.IsDir() {
			return proctree.Command{}, fmt.Errorf("its cwd, %s, is not a folder", server.Dir)
		}
	}
	search := searchPath(cmp.Or(server.Env["PATH"], os.Getenv("PATH")))
	program, err := findProgram(server.Command, search)
	if err != nil {
		return proctree.Command{}, err
	}
	cmd := exec.Command(program, server.Args...)
	cmd.Env = []string{"PATH=" + search}
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		cmd.Env = append(cmd.Env, name+"="+server.Env[name])
	}
	// Of two variables with one name, Environ keeps the last.
	return proctree.Command{Path: program, Argv: cmd.Args, Env: cmd.Environ(), Dir: server.Dir}, nil
}

// emptyFolder makes the folder in which a server starts, if it has no cwd.
func emptyFolder(parent string) (string, error) {
	if parent == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("it has no folder to start in (%w); set its cwd", err)
		}
		parent = filepath.Join(cache, "rssrun", "mcp")
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", fmt.Errorf("it has no folder to start in (%w); set its cwd", err)
	}
	return os.MkdirTemp(parent, "rssrun-mcp-")
}

// searchPath drops the relative folders of a PATH, through which a file in the workspace could be run.
func searchPath(path string) string {
	folders := slices.DeleteFunc(filepath.SplitList(path), func(folder string) bool { return !filepath.IsAbs(folder) })
	return strings.Join(folders, string(filepath.ListSeparator))
}

func findProgram(name, search string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(search) {
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return program, nil
		}
	}
	if first, _, spaced := strings.Cut(name, " "); spaced {
		return "", fmt.Errorf("command takes only the program, %q; its arguments go in args", first)
	}
	return "", fmt.Errorf("%q was not found in PATH; install it, or give its full path", name)
}

// relativeArgument points out a path that the user may have expected the server to find.
func relativeArgument(server Server) error {
	for _, argument := range server.Args {
		if _, err := os.Stat(argument); err == nil && server.Dir == "" && !filepath.IsAbs(argument) {
			return fmt.Errorf("a server starts in an empty folder: give the full path of %q, or set cwd", argument)
		}
	}
	return nil
}

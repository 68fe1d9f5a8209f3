package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/textfile"
)

const maxConfigBytes = 1 << 20

// applyFile copies what config.toml sets onto o. Having no such file is fine.
func (o *Options) applyFile(path string) error {
	text, err := textfile.Read(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := textfile.DecodeTOML(path, text, o); err != nil {
		if unknown, ok := errors.AsType[*textfile.UnknownKeyError](err); ok && strings.HasSuffix(strings.ToLower(unknown.Key), "key") {
			unknown.Advice = `keys stay out of this file: export one, and name its variable in a profile, as key_env = "MY_KEY"`
		}
		return err
	}
	mapPaths(o, func(named string) string { return beside(path, named) })
	for i := range o.Rules {
		o.Rules[i].Path = ExpandHome(o.Rules[i].Path)
	}
	for name, server := range o.MCP {
		if !strings.HasPrefix(server.Dir, "$") {
			server.Dir = beside(path, server.Dir)
		}
		if server.Dir == "" && strings.Contains(server.Command, "/") && !strings.HasPrefix(server.Command, "$") {
			server.Command = beside(path, server.Command)
		}
		o.MCP[name] = server
	}
	if o.Provider == "" && o.Script != "" {
		o.Provider = scriptProvider
	}
	if err := cmp.Or(o.anchorTools(filepath.Dir(path)), o.check()); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// beside reads a path in the config file as relative to it, never to the workspace.
func beside(file, path string) string {
	if path = ExpandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// ExpandHome replaces a leading ~, which a shell leaves alone in --flag=~/x.
// ExpandHome puts the home folder in the place of a leading ~.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Dirs are the folders in which rssrun keeps its files. They may not exist yet.
type Dirs struct {
	Config string
	State  string
	Cache  string
}

// FindDirs returns the user's XDG folders, or what RSSRUN_HOME and RSSRUN_CACHE
// put in their place.
func FindDirs() (Dirs, error) {
	dirs := Dirs{
		Config: xdgDir("XDG_CONFIG_HOME", ".config"),
		State:  xdgDir("XDG_STATE_HOME", ".local/state"),
		Cache:  xdgDir("XDG_CACHE_HOME", ".cache"),
	}
	if home := os.Getenv("RSSRUN_HOME"); home != "" {
		dirs = Dirs{Config: home, State: filepath.Join(home, "state"), Cache: filepath.Join(home, "cache")}
	}
	dirs.Cache = cmp.Or(os.Getenv("RSSRUN_CACHE"), dirs.Cache)

	for _, dir := range []*string{&dirs.Config, &dirs.State, &dirs.Cache} {
		if *dir == "" {
			return Dirs{}, errors.New("there is no home folder to keep runs in; set RSSRUN_HOME to a folder")
		}
		absolute, err := filepath.Abs(*dir)
		if err != nil {
			return Dirs{}, fmt.Errorf("find %s: %w", *dir, err)
		}
		*dir = absolute
	}
	return dirs, nil
}

// File returns the path of config.toml.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// Private lists what no run may reach, besides the state and the cache.
func (d Dirs) Private() []string { return []string{d.Config, d.File()} }

// xdgDir passes over a relative path, as the XDG specification asks: it would
// let the workspace configure the host.
func xdgDir(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "rssrun")
	}
	if home, _ := os.UserHomeDir(); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "rssrun")
	}
	return ""
}

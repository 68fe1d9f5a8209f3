package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpguts"
)

const (
	defaultTimeout      = 2 * time.Minute
	defaultStartTimeout = 30 * time.Second
)

// A Server says how to reach an MCP server, by Command or by URL, and what to take from it.
type Server struct {
	// Command and Args start a server that speaks over its standard streams.
	Command string   `json:"command,omitempty" toml:"command"`
	Args    []string `json:"args,omitempty" toml:"args"`
	// Env is all that the command gets, besides a few variables such as PATH and HOME.
	Env map[string]string `json:"env,omitempty" toml:"env"`
	// EnvFile names a file of NAME=VALUE lines, which join Env. Env wins.
	EnvFile string `json:"envFile,omitempty" toml:"-"`
	// Dir is where the command starts. The default is a new, empty folder in ScratchDir.
	Dir string `json:"cwd,omitempty" toml:"cwd"`
	// ScratchDir defaults to rssrun/mcp in [os.UserCacheDir]. Programs such as npx obey
	// files in every folder above their own, so no run or other user should write there.
	ScratchDir string `json:"-" toml:"-"`

	// URL is the address of a server that speaks over HTTP. Headers go with each request.
	URL     string            `json:"url,omitempty" toml:"url"`
	Headers map[string]string `json:"headers,omitempty" toml:"headers"`
	// OAuth is for a server that takes a [Login] in place of an Authorization header.
	OAuth OAuth `json:"oauth,omitzero" toml:"oauth"`

	// Timeout bounds a call: 2 minutes by default. StartTimeout bounds a start: 30 seconds.
	Timeout      Duration `json:"timeout,omitzero" toml:"timeout"`
	StartTimeout Duration `json:"start_timeout,omitzero" toml:"start_timeout"`
	// CallsPerMinute, if set, spaces calls evenly.
	CallsPerMinute int `json:"calls_per_minute,omitempty" toml:"calls_per_minute"`

	// Tools, unless nil, are the only ones to offer. Like ExcludeTools and
	// ReadOnly, it holds the server's own names for them, or patterns with *.
	Tools        []string `json:"tools,omitzero" toml:"tools"`
	ExcludeTools []string `json:"exclude_tools,omitempty" toml:"exclude_tools"`
	// ReadOnly names the tools that the user knows to have no effect.
	ReadOnly []string `json:"read_only,omitempty" toml:"read_only"`

	// AlwaysLoad names the tools that the model is always offered, however many the run has: see [tool.Spec.OnDemand].
	AlwaysLoad []string `json:"always_load,omitempty" toml:"always_load"`

	// Workspace is the value of ${workspaceFolder}.
	Workspace string `json:"-" toml:"-"`

	// Disabled makes Connect pass over the server.
	Disabled bool `json:"disabled,omitempty" toml:"disabled"`
	// Optional makes Connect leave the server out, with a warning, if it fails to start.
	Optional bool `json:"-" toml:"-"`
	// Literal leaves each ${...} as it is, for settings whose variables another program has filled in.
	Literal bool `json:"-" toml:"-"`

	inputs    []input // of its file
	project   string  // whose settings its file is among
	resolved  bool
	variables map[string]string // those that Resolve filled in
}

// A Duration is written with a unit. It is a struct so that TOML does not take
// a bare number for nanoseconds.
type Duration struct{ time.Duration }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil {
		return fmt.Errorf(`%q is not a time with a unit, such as "90s" or "10m"`, text)
	}
	return nil
}

// Resolve checks s, fills in ${VAR}, ${VAR:-default}, editors' variables and a leading ~,
// loads EnvFile, and reads a relative path from dir, the folder of the file that defines s.
// [Connect] does this where the caller has not, and then refuses such paths.
func (s Server) Resolve(dir string) (Server, error) {
	if s.resolved || s.Disabled {
		return s, nil
	}
	fill := expansion{literal: s.Literal, workspace: s.Workspace, inputs: s.inputs, used: map[string]string{}}
	s.Command, s.Dir, s.URL = expandHome(fill.text(s.Command)), expandHome(fill.text(s.Dir)), fill.text(s.URL)
	s.Env, s.Headers, s.Args = fill.values(s.Env), fill.values(s.Headers), slices.Clone(s.Args)
	s.OAuth = s.OAuth.expanded(fill.text)
	for i, argument := range s.Args {
		s.Args[i] = expandHome(fill.text(argument))
	}
	if s.Dir != "" && !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(dir, s.Dir)
	}
	if s.hasRelativeCommand() && cmp.Or(s.Dir, dir) != "" {
		s.Command = filepath.Join(cmp.Or(s.Dir, dir), s.Command)
	}
	if s.EnvFile = expandHome(fill.text(s.EnvFile)); s.EnvFile != "" && !filepath.IsAbs(s.EnvFile) {
		s.EnvFile = filepath.Join(cmp.Or(s.project, dir), s.EnvFile)
	}
	if filepath.IsAbs(s.EnvFile) && fill.err == nil {
		s.Env, fill.err = withEnvFile(s.Env, s.EnvFile)
	}
	s.resolved, s.variables = true, fill.used
	return s, cmp.Or(fill.err, s.check())
}

func (s Server) hasRelativeCommand() bool {
	return s.Command != "" && filepath.Base(s.Command) != s.Command && !filepath.IsAbs(s.Command)
}

func (s Server) check() error {
	address, err := url.Parse(s.URL)
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New("it needs either a command or a url")
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("its url is not an address that starts with http:// or https://")
	case s.Command != "" && len(s.Headers) > 0:
		return errors.New("headers go with a url; give a command its keys in env")
	case s.hasRelativeCommand(), s.Dir != "" && !filepath.IsAbs(s.Dir), s.EnvFile != "" && !filepath.IsAbs(s.EnvFile):
		return errors.New("a path in envFile, command or cwd must be absolute")
	case s.Timeout.Duration < 0, s.StartTimeout.Duration < 0, s.CallsPerMinute < 0:
		return errors.New("timeout, start_timeout and calls_per_minute cannot be negative")
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q holds a character that HTTP forbids, such as a line break", name)
		}
	}
	for name := range s.Env {
		if name == "" || strings.Contains(name, "=") {
			return errors.New("a name in env is empty or holds =")
		}
	}
	for _, pattern := range slices.Concat(s.Tools, s.ExcludeTools, s.ReadOnly, s.AlwaysLoad) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("the pattern %q has an unclosed [ or {", pattern)
		}
	}
	return nil
}

func (s Server) offers(name string) bool {
	return (s.Tools == nil || matches(s.Tools, name)) && !matches(s.ExcludeTools, name)
}

// matches lets * cross a slash, which some servers put in names.
func matches(patterns []string, name string) bool {
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(flat(pattern), flat(name)) })
}

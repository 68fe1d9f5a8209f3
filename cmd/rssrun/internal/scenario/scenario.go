// Package scenario tests a loop offline: it plays a scripted model to it in a
// throw-away workspace, and compares what happened with what was expected.
package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/scriptfile"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/textfile"
	"github.com/rssrun/rssrun/tool"
)

const (
	defaultTimeout = 2 * time.Minute // of real time
	maxFileBytes   = 64 << 20
)

// A scenario is one file, as docs/scenarios.md describes it.
type scenario struct {
	scriptfile.File
	Prompt       string            `toml:"prompt"`
	Input        any               `toml:"input"`
	OutputSchema any               `toml:"output_schema"`
	Workspace    string            `toml:"workspace"`
	Files        map[string]string `toml:"files"`
	Replies      []string          `toml:"replies"`
	Agents       map[string]string `toml:"agents"`
	Mode         tool.Mode         `toml:"mode"`
	MaxTurns     int               `toml:"max_turns"`
	MaxToolCalls int               `toml:"max_tool_calls"`
	Timeout      config.Duration   `toml:"timeout"`
	Until        config.Duration   `toml:"until"`
	Crash        bool              `toml:"crash"`
	Signals      []signal          `toml:"signal"`
	Messages     []message         `toml:"message"`
	Approvals    []approval        `toml:"approval"`
	Tools        []toolStub        `toml:"tool"`
	Fetches      []fetchStub       `toml:"fetch"`
	Expect       expectation       `toml:"expect"`
}

// Find lists the scenarios and exported runs in dir, which may be missing.
func Find(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && (isScenario(path) || isExport(path)) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func isScenario(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// isExport goes by the content too, as `rssrun export` takes any name.
func isExport(path string) bool {
	if filepath.Ext(path) == ".rssrun" {
		return true
	}
	if checkRegular(path) != nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, 4))
	return string(magic) == "PK\x03\x04"
}

// checkRegular refuses a pipe or a device, on which a read could wait for ever.
func checkRegular(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	return err
}

func load(path string) (*scenario, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var s scenario
	if err := textfile.DecodeTOML(path, text, &s); err != nil {
		return nil, err
	}
	switch {
	case strings.TrimSpace(s.Prompt) == "":
		return nil, errors.New(`there is no prompt; put prompt = "what to do" on the first line`)
	case s.MaxTurns < 0 || s.MaxToolCalls < 0 || s.Timeout.Duration < 0 || s.Until.Duration < 0:
		return nil, errors.New("max_turns, max_tool_calls, timeout and until cannot be negative")
	}
	return &s, cmp.Or(
		parseEach("signal", s.Signals, (*signal).parse), parseEach("message", s.Messages, (*message).parse),
		parseEach("approval", s.Approvals, (*approval).parse), parseEach("tool", s.Tools, (*toolStub).parse),
		parseEach("fetch", s.Fetches, (*fetchStub).parse), s.Expect.parse(),
	)
}

func parseEach[T any](key string, tables []T, parse func(*T) error) error {
	for i := range tables {
		if err := parse(&tables[i]); err != nil {
			return fmt.Errorf("%s %d: %w", key, i+1, err)
		}
	}
	return nil
}

// task returns all of the scenario's task but its programs, and what each play brings.
func (s *scenario) task(workspace string) (task host.Task, err error) {
	task = host.Task{Prompt: s.Prompt, Settings: host.Settings{
		Workspace: workspace,
		Model:     "script",
		Policy:    tool.Policy{Mode: cmp.Or(s.Mode, tool.WorkspaceMode)},
		Limits:    host.Limits{MaxTurns: s.MaxTurns, MaxToolCalls: s.MaxToolCalls, Timeout: s.Timeout.Duration},
	}}
	if task.Input, err = asJSON("input", s.Input); err != nil {
		return task, err
	}
	if task.OutputSchema, err = asJSON("output_schema", s.OutputSchema); err != nil {
		return task, err
	}
	task.Tools = newStubs(s).offer()
	return task, task.Settings.Policy.Check()
}

// asJSON takes a string for JSON text, and any other TOML value for itself.
func asJSON(key string, value any) (json.RawMessage, error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case string:
		if !json.Valid([]byte(value)) {
			return nil, fmt.Errorf(`%s must be a TOML value, or a string of JSON; plain text is written '"like this"'`, key)
		}
		return json.RawMessage(value), nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("%s has no JSON form: %w", key, err)
	}
	return encoded, nil
}

// populate fills a workspace from the fixture folder, which lies in dir, and then from the inline files.
func (s *scenario) populate(workspace, dir string) error {
	if s.Workspace != "" {
		if err := copyFixture(workspace, dir, s.Workspace); err != nil {
			return fmt.Errorf("workspace %q must be a folder of files beside the scenario: %w", s.Workspace, err)
		}
	}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range s.Files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, []byte(content), mode)); err != nil {
			return fmt.Errorf("cannot put %q in the workspace: %w", name, err)
		}
	}
	return nil
}

func copyFixture(workspace, dir, name string) error {
	beside, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer beside.Close()
	fixture, err := beside.OpenRoot(name)
	if err != nil {
		return err
	}
	defer fixture.Close()
	return os.CopyFS(workspace, fixture.FS())
}

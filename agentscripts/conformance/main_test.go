// Package conformance runs the same scenarios against every language's SDK. See README.md.
package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/programcache/source"
)

var binary string // of rssrun

func TestLanguages(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs every compiler")
	}
	own := t.TempDir()
	t.Cleanup(func() { _ = grants.RemoveTree(own) }) // compilers leave read-only folders
	cache := testcache.Dir(own)
	binary = filepath.Join(own, "rssrun")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "github.com/rssrun/rssrun/cmd/rssrun").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, language := range source.Languages() {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			a := newAuthor(t, language, cache)
			if !t.Run("the template passes its scenario", a.testTemplate) {
				return
			}
			a.overlay(t, filepath.Join("testdata", language))
			a.succeed(t, "build", a.loop, "-o", a.wasm)
			t.Run("takes the tour, and replays it", a.takeTour)
			t.Run("resumes the tour after kill -9", a.resumeTour)
			t.Run("runs the workflow", a.runWorkflow)
			t.Run("reads JSON as encoding/json does", a.readJSON)
			t.Run("fails with its own code", a.fail)
			t.Run("logs a panic", a.panic)
			if _, shown := guideFences[language]; shown {
				t.Run("runs the guide's examples", func(t *testing.T) { a.runGuide(t, language) })
			}
			if language == "python" {
				a.testPython(t)
			}
		})
	}
}

// An author has one loop and a home. The cache is shared, so that built-in loops compile once.
type author struct{ loop, wasm, home, cache string }

func newAuthor(t *testing.T, language, cache string) *author {
	dir := t.TempDir()
	a := &author{filepath.Join(dir, "loop"), filepath.Join(dir, "loop.wasm"), filepath.Join(dir, "home"), cache}
	a.succeed(t, "new", "--lang", language, a.loop)
	output, err := a.command(t, "build", a.loop, "-o", a.wasm).CombinedOutput()
	// A missing compiler, and only that, ends by saying what to install.
	missing := !bytes.Contains(output, []byte(" failed:\n")) && regexp.MustCompile(`; .*\binstall `).Match(output)
	if err != nil && missing {
		need.Missing(t, string(output))
	} else if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return a
}

func (a *author) testTemplate(t *testing.T) { a.succeed(t, "test", a.loop) }

// overlay copies a folder over the loop. A Go loop imports the SDK beside it.
func (a *author) overlay(t *testing.T, dir string) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		write(t, filepath.Join(a.loop, name), strings.ReplaceAll(string(text), "github.com/rssrun/rssrun/agentscripts/go", "loop"))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (a *author) command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env = append(os.Environ(), "RSSRUN_HOME="+a.home, "RSSRUN_CACHE="+a.cache, "OPENAI_API_KEY=")
	return cmd
}

func (a *author) succeed(t *testing.T, args ...string) []byte {
	t.Helper()
	return finish(t, a.command(t, args...), 0)
}

// run returns a command that runs the built loop against a model.
func (a *author) run(t *testing.T, workspace string, model *modeltest.Server, input map[string]any) *exec.Cmd {
	file := filepath.Join(t.TempDir(), "input.json")
	write(t, file, encode(input))
	return a.command(t, "run", a.wasm, "--json", "-C", workspace, "-p", prompt, "--input", file,
		"--provider", "openai", "--base-url", model.URL, "--model", "usual", "--max-turns", "20",
		"--context-window", "10000000", "--max-guest-time", "5m")
}

func finish(t *testing.T, cmd *exec.Cmd, status int) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: got %v, want exit status %d\n%s\n%.2000s", cmd.Args[1], err, status, stdout[max(0, len(stdout)-2000):], &stderr)
	}
	return stdout
}

type event struct {
	Type, Name, Text string
	Value            any
	Error            struct{ Code, Message string }
}

func events(t *testing.T, lines []byte) (all []event) {
	for line := range bytes.Lines(lines) {
		all = append(all, decode[event](t, string(line)))
	}
	return all
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return string(text)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

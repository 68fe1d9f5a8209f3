package workspace

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
	"github.com/rssrun/rssrun/tool"
)

// A hookScript is a file that a hook runs.
type hookScript struct {
	path     string // absolute, and in the draft if there is one
	writable bool   // it lies where the run may write
}

// scriptsOf returns the words of a hook's argv that name what it runs: its program, if that is
// a path, and the script that an interpreter is given. Any other word may be a file to work on.
func scriptsOf(argv []string) (scripts []string) {
	const shells, interpreters = "sh bash dash zsh ksh fish", "python node ruby perl php lua pwsh deno bun uv tsx"
	isPath := func(word string) bool { return filepath.Base(word) != word }
	if isPath(argv[0]) {
		scripts = append(scripts, argv[0])
	}
	program := strings.TrimRight(strings.TrimSuffix(filepath.Base(argv[0]), ".exe"), "0123456789.")
	isShell := wordlist.Has(shells, program)
	if !isShell && !wordlist.Has(interpreters, program) {
		return scripts
	}
	for i, word := range argv[1:] {
		switch isOption := strings.HasPrefix(word, "-"); {
		case isShell && isOption && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c"):
			line := strings.Join(argv[i+2:min(i+3, len(argv))], "")
			if end := strings.IndexAny(line, ";&|<>\n"); end >= 0 {
				line = line[:end]
			}
			if first := strings.Fields(line); len(first) > 0 {
				scripts = append(scripts, scriptsOf(first)...)
			}
			return slices.DeleteFunc(scripts, func(word string) bool { return strings.ContainsAny(word, "$`'\"=*(~") })
		case !isShell && wordlist.Has("-c -m -e -p --eval", word):
			return scripts
		case isOption:
		case isPath(word) || filepath.Ext(word) != "" || isShell && word != "pipefail": // and so no subcommand
			return append(scripts, word)
		}
	}
	return scripts
}

// findHookScripts returns settings under which the run can read the scripts of its hooks, and cannot change them.
func (w *Workspace) findHookScripts(given *api.Settings, d *draft.Draft) *api.Settings {
	w.hookScripts = map[string]hookScript{}
	guarded := *given
	writable := append([]string{given.Workspace}, realpath.OfAll(given.Sandbox.AllowWrite)...)
	for _, hook := range given.Hooks {
		for _, name := range scriptsOf(hook.Argv) {
			path := realpath.From(given.Workspace, name)
			if d != nil && realpath.Within(realpath.Of(path), d.Top) {
				path = d.Path(realpath.Of(path))
			}
			target, links := realpath.Follow(path)
			script := hookScript{path: path, writable: slices.ContainsFunc(append(links, target), func(step string) bool { return realpath.Within(step, writable...) })}
			if w.hookScripts[name] = script; realpath.Within(target, writable...) {
				guarded.Policy.Rules = append(slices.Clip(guarded.Policy.Rules), tool.Rule{Verdict: tool.Deny, Tool: "write_file", Path: realpath.Pattern(target)})
			} else if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && !script.writable { // a link that a run can write opens nothing
				w.hookReads = append(w.hookReads, path)
			}
		}
	}
	return &guarded
}

// HookScripts returns a digest of each script of a hook that lies where the run may write, by its name in the argv.
func (w *Workspace) HookScripts() map[string]string {
	digests := map[string]string{}
	for name, script := range w.hookScripts {
		if script.writable {
			digests[name] = digestOf(script.path)
		}
	}
	return digests
}

// digestOf is empty for what is no readable file.
func digestOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := blake3.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// RunHook runs a hook's command, unless its script differs from what [Workspace.HookScripts] gave at the run's start.
// That catches what the rule against writing it cannot, as with no sandbox, or a folder that was swapped.
func (w *Workspace) RunHook(ctx context.Context, argv []string, input string, timeout time.Duration, atStart map[string]string) tool.Result {
	argv = slices.Clone(argv)
	for _, name := range scriptsOf(argv) {
		script := w.hookScripts[name]
		if digest, pinned := atStart[name]; pinned && digest != digestOf(script.path) {
			return tool.Result{
				Error:   &tool.Error{Code: tool.NotExecuted, Message: "was not run"},
				Content: name + " has changed since the run began. Only the user may change a hook's script, between runs.",
			}
		}
		if at := slices.Index(argv, name); at >= 0 && filepath.IsAbs(name) {
			argv[at] = script.path
		}
	}
	defer w.BeginCall(ctx)()
	return w.commands.Exec(ctx, argv, input, timeout)
}

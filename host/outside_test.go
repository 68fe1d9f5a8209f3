package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
)

// plant writes files, given as pairs of name and content, in a new folder.
func plant(t *testing.T, pairs ...string) string {
	beside := &fixture{workspace: realpath.Of(t.TempDir())}
	for i := 0; i < len(pairs); i += 2 {
		beside.write(pairs[i], pairs[i+1])
	}
	return beside.workspace
}

func pathArgument(path string) string { return fmt.Sprintf(`{"path":%q}`, path) }

func TestFileToolsReadWhatCommandsMay(t *testing.T) {
	home := plant(t, "notes/plan.txt", "on Friday", "notes/.env", "CANARY", ".ssh/id", "CANARY", ".npmrc", "_authToken=CANARY", "diary", "CANARY",
		"sdk/bin/cc", "", "sdk/lib/std.h", "a header", "sdk/bin/.netrc", "CANARY")
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/sdk/bin:"+os.Getenv("PATH"))
	must(0, os.Symlink("../diary", home+"/notes/link"))
	for _, off := range []bool{false, true} {
		f := open(t)
		for path, want := range map[string]string{
			"~/notes/plan.txt": "on Friday", home + "/notes": "plan.txt", home + "/sdk/lib/std.h": "a header", "~/notes/.env": "permission_denied",
			"~/notes/link": "path_denied", "~/notes/../diary": "path_denied", "~/.ssh/id": "path_denied", "~/.npmrc": "path_denied", home: "path_denied",
			"~/sdk/bin/.netrc": "path_denied", f.options.StateDir: "path_denied", "/proc/self/root" + home + "/notes/plan.txt": "path_denied",
		} {
			task := f.task(use("read_file", pathArgument(path), "search_files", fmt.Sprintf(`{"pattern":"CAN.RY","path":%q}`, path)), say("done"))
			task.Settings.Sandbox = host.Sandbox{Off: off, AllowRead: []string{home + "/notes", f.options.StateDir}}
			task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: ".env"}}
			f.run(task)
			contains(t, shown(task), want)
			lacks(t, shown(task), "CANARY")
		}
	}
}

func TestEditsAndAChildsPathsStayInTheWorkspace(t *testing.T) {
	f, opened := open(t), plant(t, "a", "as it was")
	task := f.task(use("write_file", fmt.Sprintf(`{"path":%q,"content":""}`, opened+"/a")), say("done"))
	task.Settings.Sandbox.AllowWrite = []string{opened}
	equal(t, f.run(task).failures(), "path_denied")

	task = f.task(use("read_file", pathArgument(opened+"/a")), say("done"))
	task.Settings.Sandbox.AllowRead, task.Settings.Paths = []string{opened}, []string{"."}
	equal(t, f.run(task).failures(), "path_denied")
}

func TestASearchFromAboveKeepsTheRules(t *testing.T) {
	f := open(t)
	top := plant(t, ".gitignore", "built/\n", "built/a.js", "word CANARY", "lib/a.js", "word lib", "lib/asked.txt", "word CANARY",
		"app/a.js", "word app", "app/conf/denied", "word CANARY", "app/conf/asked", "word CANARY")
	f.workspace = filepath.Join(top, "app")
	task := f.task(use("search_files", `{"pattern":"word","path":".."}`, "search_files", `{"pattern":"w(or)d","path":"../lib/*.js"}`),
		use("read_file", pathArgument("../lib/asked.txt")))
	task.Settings.Sandbox.AllowRead = []string{top}
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: "conf/denied"}, {Verdict: tool.Ask, Path: "conf/asked"}, {Verdict: tool.Ask, Path: "*.txt"}}
	events := f.run(task)
	outputs := events.of(host.ToolOutput)
	contains(t, outputs[0].Result.Content, top+"/app/a.js:1:word app\n"+top+"/lib/a.js:1:word lib")
	equal(t, outputs[1].Result.Content, top+"/lib/a.js:1:word lib")
	lacks(t, shown(task), "CANARY")
	equal(t, len(events.of(host.ApprovalRequested)), 1)
}

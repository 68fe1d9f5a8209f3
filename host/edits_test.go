package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestAPatchMayFollowTheRunsOwnCommandButARewriteMayNot(t *testing.T) {
	f := open(t)
	f.write("a", "x\ny\n")
	task := f.task(use("read_file", `{"path":"a"}`), use("terminal", shell("echo z >> a")),
		use("patch", `{"path":"a","old_string":"x\n","new_string":""}`), use("write_file", writeA), say("done"))
	events := f.run(task)
	equal(t, []string{f.read("a"), events.failures()}, []string{"y\nz\n", "stale_read"})
}

func TestAnEditMayWriteWhatLooksLikeAPlaceholder(t *testing.T) {
	f := open(t)
	f.write("a", "x y z")
	events := f.run(f.task(use("patch", `{"path":"a","old_string":"x","new_string":"None","edits":null}`),
		use("patch", `{"path":"a","old_string":null,"new_string":null,"edits":"[{\"old_string\":\" y\",\"new_string\":\"\"}]"}`),
		use("patch", `{"path":"a","old_string":"z","new_string":null}`), say("done")))
	equal(t, []string{f.read("a"), events.failures()}, []string{"None z", "invalid_arguments"})
}

func TestAWriteThatACrashCutOffStillNamesItsBackup(t *testing.T) {
	f := open(t)
	f.write("a", "unread\n")
	task := f.task(use("write_file", `{"path":"a","content":"new"}`), say("done"))
	started := f.run(task).of(host.ToolStarted)[0]
	for _, found := range []string{"new", "unread\n"} {
		f.write("a", found)
		result := f.follow(must(f.Fork(t.Context(), started.RunID, started.Seq, again(task))), nil).of(host.ToolOutput)[0].Result
		equal(t, []any{f.read("a"), len(result.Artifacts), strings.Contains(result.Content, "replaced 1 line")}, []any{"new", 1, true})
	}
}

func TestALoopReadsABackupOnlyIfItMayReadTheFile(t *testing.T) {
	for path, want := range map[string]int{"a": 0, "other": 2} {
		f := open(t)
		f.write("a", "CANARY\n")
		task := f.puppet(`{"op":"thread.append","messages":[{"role":"user","text":"go"}]}, {"op":"provider.call"},
			{"op":"tool.dispatch"}, "fetch", "fetch artifact://"`, use("write_file", `{"path":"a","content":"new"}`))
		task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Ask, Tool: "read_file", Path: path}}
		replies := fmt.Sprint(f.run(task).replies())
		equal(t, []int{strings.Count(replies, "CANARY"), strings.Count(replies, "permission_denied")}, []int{want, 2 - want})
	}
}

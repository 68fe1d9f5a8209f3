package host_test

import (
	"context"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestLongOutputNamesOnlyToolsThatTheRunHas(t *testing.T) {
	f := open(t)
	for _, hasWorkspace := range []bool{true, false} {
		task := f.task(use("long", `{}`), say("done"))
		task.Tools = []tool.Tool{tool.Func("long", "", func(context.Context, struct{}) (string, error) { return strings.Repeat("line\n", 1e5), nil })}
		if !hasWorkspace {
			task.Settings.Workspace = ""
		}
		result := f.run(task).of(host.ToolOutput)[0].Result
		contains(t, result.Content, "bytes omitted")
		equal(t, []any{strings.Contains(result.Content, "search_files"), len(result.Artifacts)}, []any{hasWorkspace, 1})
	}
}

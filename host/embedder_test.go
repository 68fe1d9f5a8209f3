package host_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

func TestATaskWithNoWorkspaceCannotTouchTheCurrentFolder(t *testing.T) {
	f := open(t)
	f.write("app.db", "ours")
	t.Chdir(f.workspace)
	task := f.task(use("terminal", shell("rm app.db"), "write_file", `{"path":"app.db","content":""}`, "refund", "{}", "agent", `{"prompt":"x","paths":["app.db"]}`), say("done"))
	task.Settings.Workspace, task.Tools = "", []tool.Tool{custom("refund", func(context.Context) tool.Result { return tool.Success("refunded") })}
	task.Settings.Policy.Mode = tool.AskMode
	waiting := f.run(task)
	with := again(task)
	with.Decision, with.Tools = host.ApproveOnce, task.Tools
	events := f.follow(must(f.Resume(t.Context(), waiting.last().RunID, with)), nil)
	equal(t, []string{events.ending(), events.failures(), f.read("app.db")}, []string{"completed", "unknown_tool unknown_tool path_denied", "ours"})
}

func TestOneCallStartsARunOrTakesItUp(t *testing.T) {
	f := open(t)
	task := f.task(use("write_file", writeA), say("done"))
	task.ID, task.Settings.Policy.Mode = "ticket-42", tool.AskMode
	takeUp := func() *host.Run { return must(f.StartOrResume(t.Context(), task)) }
	equal(t, f.follow(takeUp(), nil).ending(), host.CodeApproval)

	answer := make(chan host.Decision)
	task.Approver = func(context.Context, host.Event) (host.Decision, error) { return <-answer, nil }
	resumed, joined := takeUp(), takeUp()
	answer <- host.ApproveOnce
	for _, run := range []*host.Run{resumed, joined} {
		equal(t, f.follow(run, nil).last().Text, "done")
	}
	equal(t, []any{f.follow(takeUp(), nil).last().Text, len(requestsOf(task))}, []any{"done", 2})

	task.Owner = "bob"
	_, err := f.StartOrResume(t.Context(), task)
	equal(t, errors.Is(err, journal.ErrExists), true)
	for _, task.ID = range []string{"", "-a", "A", "a/b"} {
		_, err := f.StartOrResume(t.Context(), task)
		contains(t, strings.ToLower(err.Error()), " id ")
	}
}

func TestASuspensionNeedsAReason(t *testing.T) {
	f := open(t)
	id := must(service.Of(f.Host).Submit(t.Context(), f.task()))
	contains(t, service.Of(f.Host).Suspend(t.Context(), id, nil).Error(), "needs a reason")
	equal(t, must(f.Info(t.Context(), id)).Status, journal.Queued)
}

func TestARunsOwnSecretsAreRedactedFromItsAttachments(t *testing.T) {
	f := open(t)
	task := f.task(say("done"))
	task.Secrets, task.Attachments = []string{"hunter2-hunter2"}, []provider.Part{{Kind: provider.Text, Text: "log: hunter2-hunter2"}}
	contains(t, f.run(task)[0].Warnings[0], "Settings.Env passes one")
	parts := requestsOf(task)[0].Messages[0].Parts
	equal(t, []any{len(parts), strings.HasPrefix(parts[1].Text, "log: "), strings.Contains(parts[1].Text, "hunter2")}, []any{2, true, false})
}

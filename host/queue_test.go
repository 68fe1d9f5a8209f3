package host_test

import (
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/tool"
)

func TestASubmittedRunIsDrivenAndFollowedElsewhere(t *testing.T) {
	f := open(t)
	worker := open(t, func(options *host.Options) { *options = f.options })
	task := f.puppet(spawn("", useTool("write_file", writeA)) + wait)
	task.ID, task.Owner, task.Settings.Policy.Mode = "chosen", "ann", tool.AskMode
	id := must(service.Of(f.Host).Submit(t.Context(), task))
	_, err := service.Of(f.Host).Submit(t.Context(), task)
	equal(t, errors.Is(err, journal.ErrExists), true)
	equal(t, len(must(f.List(t.Context(), journal.Filter{Owner: "bob"}))), 0)

	for _, follower := range []*fixture{f, worker} {
		queued := must(f.List(t.Context(), journal.Filter{Owner: "ann", Unended: true}))[0]
		equal(t, queued.Status, journal.Queued)
		run := must(worker.Resume(t.Context(), id, again(task)))
		var followed story
		for event, err := range service.Of(follower.Host).Follow(t.Context(), id, queued.LastSeq-1) {
			followed = append(followed, must(event, err))
		}
		must(run.Wait())
		equal(t, followed.types(), f.stored(id)[queued.LastSeq-1:].types())
		if followed.ending() == host.CodeApproval {
			equal(t, errors.Is(service.Of(f.Host).Requeue(t.Context(), id, host.ApproveOnce, "other"), host.ErrNotWaiting), true)
			must(0, service.Of(f.Host).Requeue(t.Context(), id, host.ApproveOnce, ""))
		}
	}
	events := f.stored(id)
	equal(t, []any{events.ending(), f.read("a"), len(events.of(host.RunResumed))}, []any{"completed", "x", 1})
	equal(t, must(f.Info(t.Context(), events.of(host.AgentSpawned)[0].Child)).Owner, "ann")
}

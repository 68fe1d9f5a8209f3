package bridge_test

import (
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/bridge"
	"github.com/rssrun/rssrun/host/internal/children"
	"github.com/rssrun/rssrun/host/internal/replay"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/threads"
	"github.com/rssrun/rssrun/internal/redact"
)

func TestAResumedLoopGetsTheSameReplies(t *testing.T) {
	run := runlogtest.Start(t, api.Settings{})
	b := &bridge.Bridge{
		Log: run.Log, Redactor: redact.New(), Children: &children.Supervisor{Log: run.Log},
		Threads: &threads.Editor{Log: run.Log, Abandon: func([]*state.Call) {}},
	}
	exchanges := [][2]string{
		{`{"op":"thread.read"}`, `{"length":1,"messages":[{"index":0,"role":"user","bytes":8,"text":"the task"}],"ok":true}`},
		{`{"op":"thread.append","messages":[{"role":"user","text":"more"}]}`, `{"length":2,"ok":true}`},
		{`{"op":"thread.read","end":0}`, `{"length":2,"messages":[],"ok":true}`},
		{`{"op":"nope"}`, `{"error":{"code":"unknown_op","message":"there is no operation called \"nope\"","retryable":false},"ok":false}`},
		{`{"op":"event.emit","name":"done"}`, `{"ok":true}`},
	}
	for range 2 {
		for _, exchange := range exchanges {
			if reply, err := b.Serve(t.Context(), []byte(exchange[0])); string(reply.Body) != exchange[1] || err != nil {
				t.Errorf("%s: got %s, %v", exchange[0], reply.Body, err)
			}
		}
		commitErr := run.Commit()
		entries, err := runlog.Reader{Store: run.Store}.Entries(t.Context(), run.RunID)
		if len(entries) != 3 || errors.Join(commitErr, err) != nil {
			t.Fatalf("%d entries: %v, %v", len(entries), commitErr, err)
		}
		b.Past = replay.NewPast(entries, bridge.View)
	}
}

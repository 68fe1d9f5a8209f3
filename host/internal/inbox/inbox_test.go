package inbox_test

import (
	"errors"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/internal/redact"
)

func TestASignalThatIsDeliveredTwiceIsTakenOnce(t *testing.T) {
	run, stops := runlogtest.Start(t, api.Settings{}), 0
	input := inbox.Input{Log: run.Log, Inbox: inbox.New(func() { stops++ }), Redactor: redact.New()}
	deliver := func() error { return inbox.Deliver(run.Store, map[string]*inbox.Inbox{run.RunID: input.Inbox}) }
	send := func(signal inbox.Message) error { return inbox.Send(t.Context(), run.Store, run.RunID, signal) }
	if err := errors.Join(send(inbox.Message{Input: "hello"}), send(inbox.Message{Stop: true}), deliver(), deliver()); err != nil {
		t.Fatal(err)
	}
	if reply, err := input.Next(t.Context(), &wire.InputRequest{}); reply.Text != "hello" || err != nil || stops != 1 {
		t.Errorf("got %q and %v, with %d stops", reply.Text, err, stops)
	}
	_, err := input.Next(t.Context(), &wire.InputRequest{})
	if end, ok := errors.AsType[*fault.Ending](err); !ok || end.Event.Error.Code != api.CodeInput {
		t.Errorf("waiting with nobody there gave %v", err)
	}
}

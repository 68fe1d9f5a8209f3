package inbox_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/inbox"
	"github.com/rssrun/rssrun/host/internal/runlogtest"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
)

func TestAMessageThatIsDeliveredTwiceIsTakenOnce(t *testing.T) {
	run, stops := runlogtest.Start(t, api.Settings{}), 0
	box := inbox.New(func() { stops++ })
	deliver := func() error { return inbox.Deliver(run.Store, map[string]*inbox.Inbox{run.RunID: box}) }
	send := func(message inbox.Message) error { return inbox.Send(t.Context(), run.Store, run.RunID, message) }
	if err := errors.Join(send(inbox.Message{Input: "hello"}), send(inbox.Message{Stop: true}), deliver(), deliver()); err != nil {
		t.Fatal(err)
	}
	message, _ := box.Find(api.Wait{Input: true})
	if message.Input != "hello" || stops != 1 {
		t.Errorf("got %q, with %d stops", message.Input, stops)
	}
	box.Take(message, &state.Entry{})
	if err := deliver(); err != nil {
		t.Fatal(err)
	}
	if again, found := box.Find(api.Wait{Input: true}); found {
		t.Errorf("got %q again", again.Input)
	}
}

func FuzzRedactedJSONIsValidAndLacksTheSecret(f *testing.F) {
	const secret, number = "Zq81xLm20vTr", "4111222233334444"
	for _, seed := range []string{
		`{"a": [1, "x ` + secret + `"], "` + secret + `": null}`, `["\u005aq81xLm20vTr"]`, `{"pin": ` + number + `}`, `{"password":"hunter2!x"}`, ` 1e400 `,
	} {
		f.Add([]byte(seed))
	}
	redactor := redact.New(secret, number)
	f.Fuzz(func(t *testing.T, value []byte) {
		if !json.Valid(value) {
			return
		}
		clean := inbox.RedactJSON(value, redactor.String)
		var decoded any
		_ = json.Unmarshal(clean, &decoded) // a number may be too large for it
		plain, _ := json.Marshal(decoded)
		if !json.Valid(clean) || strings.Contains(string(plain), secret) || strings.Contains(string(clean), number) {
			t.Errorf("%s became %s", value, clean)
		}
	})
}

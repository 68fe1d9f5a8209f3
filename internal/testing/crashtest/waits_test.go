//go:build unix

package crashtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
)

const (
	waitingRun = "waiting"
	waitingDay = 24 * time.Hour
	// waitingMoves are for the puppet. They take three days, and nobody sends "never".
	waitingMoves = `[{"op":"timer.sleep","ms":86400000}, {"op":"signal.wait","name":"paid"}, "sleep 24h", {"op":"input.next"},
		{"op":"approval.ask","title":"go?"}, {"op":"signal.wait","name":"never","timeout_ms":86400000}, {"op":"signal.wait","name":"paid"}]`
)

var buildPuppet = sync.OnceFunc(func() {
	build([]string{"GOOS=wasip1", "GOARCH=wasm"}, "build", "-o", shared("puppet.wasm"), "../../../host/testdata/puppet")
})

// driveWaits skips time, and after each crash sends all of its messages again, as a client that retries would.
func (d *driver) driveWaits(ctx context.Context) error {
	var skipped time.Duration // changes only while no run is driven
	for _, noted := range d.notes("skipped") {
		skipped = must(time.ParseDuration(noted))
	}
	h := must(host.Open(ctx, host.Options{StateDir: d.state(), CacheDir: shared("cache"), Clock: func() time.Time { return time.Now().Add(skipped) }}))
	defer h.Close()
	task := host.Task{
		ID: waitingRun, Program: must(h.Load(ctx, shared("puppet.wasm"))), Input: json.RawMessage(waitingMoves), Provider: d, Settings: host.Settings{Model: "m"},
		Approver: func(context.Context, host.Event) (host.Decision, error) { return host.ApproveOnce, nil },
	}
	for sent := false; ; sent = true {
		last := must(d.follow(ctx, must(h.StartOrResume(ctx, task))))
		if !sent {
			must(0, errors.Join(
				h.Signal(ctx, waitingRun, "paid", json.RawMessage("1"), host.WithIdempotencyKey("1")),
				h.Send(ctx, waitingRun, "hello", host.WithIdempotencyKey("1")),
				h.Signal(ctx, waitingRun, "paid", json.RawMessage("2"), host.WithIdempotencyKey("2")),
			))
		}
		switch {
		case last.Type.Terminal():
			return nil
		case !last.Error.IsWait(), sent && last.WakeAt.IsZero():
			return last.Error
		case !last.WakeAt.IsZero():
			skipped = max(skipped, time.Until(last.WakeAt)+time.Millisecond)
			d.note("skipped", skipped)
		}
	}
}

func TestNoCrashAtACommitRestartsAWaitOrRepeatsAMessage(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills many processes")
	}
	t.Parallel()
	for _, point := range []string{"after append:", "after signal:"} {
		for count := 1; crashAmongWaits(t, fmt.Sprint(point, count)); {
			count++
		}
	}
}

func crashAmongWaits(t tester, at ...string) (reached bool) {
	buildPuppet()
	w := world{Waiting: true}.create(t)
	reached = w.crashAt(t, at)
	if !reached && strings.HasSuffix(at[0], ":1") {
		t.Fatalf("%s is never reached", at)
	}
	w.finishWaits(t, at)
	return reached
}

func (w world) finishWaits(t tester, at []string) {
	w.live(t, life{})
	h := w.open()
	defer h.Close()
	a := audit{t: t, world: w}
	for event, err := range h.Events(t.Context(), waitingRun, 0) {
		a.story = append(a.story, must(event, err))
	}
	const want = `[{"ok":true},{"name":"paid","value":1,"ok":true},{"text":"hello","ok":true},{"approved":true,"ok":true},` +
		`{"timed_out":true,"ok":true},{"name":"paid","value":2,"ok":true}]`
	last := a.last()
	a.require(string(last.Value) == want && len(last.Unread)+len(last.UnreadSignals) == 0, "%s: the loop got %s, and left %v and %v", at, last.Value, last.Unread, last.UnreadSignals)
	took := last.Time.Sub(a.story[0].Time).Round(time.Hour)
	timers := slices.DeleteFunc(a.of(host.WaitStarted), func(e host.Event) bool { return e.Wait.Until.IsZero() })
	a.require(took == 3*waitingDay && len(timers) == 3, "%s: it took %v, with %d timers", at, took, len(timers))
	a.require(len(a.of(host.ApprovalRequested, host.ApprovalDecided)) == 2, "%s: the approval was asked for or given twice", at)
}

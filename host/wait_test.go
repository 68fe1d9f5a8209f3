package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

const (
	day       = 24 * time.Hour
	sleepADay = `{"op":"timer.sleep","ms":86400000}`
	awaitPaid = `{"op":"signal.wait","name":"paid"}`
	paidOrDay = `{"op":"signal.wait","name":"paid","timeout_ms":86400000}`
)

// openSkipping returns a host with a clock that skip moves on.
func openSkipping(t *testing.T) (f *fixture, skip func(time.Duration)) {
	var skipped atomic.Int64
	f = open(t, func(o *host.Options) {
		o.Clock = func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }
	})
	return f, func(d time.Duration) { skipped.Add(int64(d)) }
}

func neverSuspending(task host.Task) host.Task {
	task.SuspendAfter = 400 * day
	return task
}

func (f *fixture) signal(id, name, value string, options ...host.SendOption) {
	must(0, f.Signal(f.Context(), id, name, json.RawMessage(value), options...))
}

func (f *fixture) answered(id string) bool {
	return must(service.Of(f.Host).Answered(f.Context(), must(f.Info(f.Context(), id))))
}

func (s story) wakesAfter() time.Duration { return s.last().WakeAt.Sub(s[0].Time).Round(time.Hour) }

func TestALongSleepSuspendsAndKeepsItsTime(t *testing.T) {
	for _, sleep := range []string{`{"op":"timer.sleep","ms":31536000000}`, `"sleep 8760h"`} {
		f, skip := openSkipping(t)
		task := f.puppet(`"dice",` + sleep + `,"dice",` + sleepADay)
		first := f.run(task)
		id := first[0].RunID
		equal(t, []any{first.ending(), first.wakesAfter(), f.answered(id)}, []any{host.CodeTimer, 365 * day, false})
		skip(364 * day)
		early := f.resume(id, again(task))
		equal(t, []any{early.last().WakeAt, len(f.stored(id).of(host.WaitStarted))}, []any{first.last().WakeAt, 1})
		contains(t, early.last().Error.Message, "a timer until "+first.last().WakeAt.Format(time.DateTime))
		skip(day)
		equal(t, f.answered(id), true)
		f.resume(id, again(task))
		equal(t, f.stored(id).wakesAfter(), 366*day)
		skip(day)
		equal(t, f.resume(id, again(task)).ending(), "completed")
	}
}

func TestPollsBetweenSleepsAreNotRepeated(t *testing.T) {
	f, skip := openSkipping(t)
	task := f.puppet(strings.Repeat(`{"op":"input.next","wait":false},"sleep 1h",`, 3) + `"exit 0"`)
	id := f.run(task)[0].RunID
	for _, want := range []string{host.CodeTimer, host.CodeTimer, "completed"} {
		skip(time.Hour + time.Second)
		equal(t, f.resume(id, again(task)).ending(), want)
	}
}

func TestShortWaitsStayAndBadOnesAreRefused(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(`{"op":"timer.sleep","ms":20},{"op":"signal.wait","name":"a","timeout_ms":20},{"op":"input.next","timeout_ms":0}`))
	equal(t, fmt.Sprint(events.replies()), "[map[ok:true] map[ok:true timed_out:true] map[ok:true text: timed_out:true]]")
	events = f.run(f.puppet(`{"op":"timer.sleep","ms":-1},{"op":"timer.sleep","ms":9223372036854775807},{"op":"signal.wait"},{"op":"approval.ask"}`))
	equal(t, strings.Count(codes(events.replies()), "invalid_request"), 4)
}

func TestAWaitStaysForACommandInTheBackground(t *testing.T) {
	f := open(t)
	task := f.puppet(useTool("terminal", `{"argv":["sleep","600"],"background":true}`) + `,{"op":"timer.sleep","ms":50},` + sleepADay)
	task.SuspendAfter, task.Settings.Sandbox.Off = -1, true
	equal(t, f.run(task).wakesAfter(), day)
}

func TestMessagesArriveOneByOneAndOnceForAKey(t *testing.T) {
	f := open(t)
	task := f.puppet(awaitPaid + `,{"op":"input.next"},{"op":"input.next"},` + awaitPaid + "," + awaitPaid)
	id, once := f.run(task)[0].RunID, host.WithIdempotencyKey("k")
	for _, text := range []string{"one", "a repeat"} {
		must(0, f.Send(t.Context(), id, text, once))
	}
	must(0, f.Send(t.Context(), id, "two"))
	f.signal(id, "other", `"unread"`, once)
	equal(t, f.answered(id), false)
	f.signal(id, "paid", "1", once)
	equal(t, []any{f.answered(id), f.resume(id, again(task)).ending()}, []any{true, host.CodeSignal})
	f.signal(id, "paid", "1", once)
	equal(t, []any{f.resume(id, again(task)).ending(), f.answered(id)}, []any{host.CodeSignal, false})
	f.signal(id, "paid", "2")
	f.signal(id, "paid", "")
	events := f.resume(id, again(task))
	equal(t, fmt.Sprint(events.replies()),
		"[map[name:paid ok:true value:1] map[ok:true text:one] map[ok:true text:two] map[name:paid ok:true value:2] map[name:paid ok:true value:<nil>]]")
	equal(t, events.last().UnreadSignals, []host.Signal{{Name: "other", Value: json.RawMessage(`"unread"`)}})

	f.signal(id, "paid", "1", once)
	f.signal(id, "other", "1", once)
	equal(t, errors.Is(f.Signal(t.Context(), id, "paid", nil, host.WithIdempotencyKey("new")), journal.ErrEnded), true)
	for name, value := range map[string]string{"": "1", "a\n": "1", "a": "{", "b": `"` + strings.Repeat("x", 1<<20) + `"`} {
		equal(t, errors.Is(f.Signal(t.Context(), id, name, json.RawMessage(value)), host.ErrBadMessage), true)
	}
}

func TestASignalCountsByWhenItWasSent(t *testing.T) {
	f, skip := openSkipping(t)
	task := f.puppet(paidOrDay + "," + paidOrDay + "," + paidOrDay)
	id := f.run(task)[0].RunID
	f.signal(id, "paid", `"in time"`)
	skip(2 * day)
	f.resume(id, again(task))
	skip(2 * day)
	f.signal(id, "paid", `"late"`)
	equal(t, fmt.Sprint(f.resume(id, again(task)).replies()), "[map[name:paid ok:true value:in time] map[ok:true timed_out:true] map[name:paid ok:true value:late]]")
}

func TestAWaitForSeveralThingsLeavesTypedInputToBeRead(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"signal.wait","name":"a","or_names":["b"],"or_input":true},{"op":"input.next","wait":false},{"op":"input.next","timeout_ms":20}`)
	var asked atomic.Int32
	task.Prompter = func(ctx context.Context) (string, error) {
		if asked.Add(1) == 1 {
			return "typed", nil
		}
		<-ctx.Done()
		return "", ctx.Err()
	}
	equal(t, fmt.Sprint(f.run(task).replies()), "[map[has_input:true ok:true] map[ok:true text:typed] map[ok:true text: timed_out:true]]")
}

func TestAcceptedInputIsTakenOrListed(t *testing.T) {
	f := open(t)
	for range 5 {
		run := must(f.Start(t.Context(), neverSuspending(f.puppet(paidOrDay))))
		var senders sync.WaitGroup
		var accepted atomic.Int64
		for range 4 {
			senders.Go(func() {
				for n := 0; n < 2000 && run.Send(t.Context(), "hello") == nil; n++ {
					accepted.Add(1)
				}
			})
		}
		must(0, run.Signal(t.Context(), "paid", nil))
		senders.Wait()
		equal(t, len(must(run.Wait()).Unread), int(accepted.Load()))
	}
}

func TestADeadlineFiresOnASuspendedRun(t *testing.T) {
	for _, move := range []string{sleepADay, `{"op":"input.next"}`, `{"op":"approval.ask","title":"go?"}`} {
		f, skip := openSkipping(t)
		task := f.puppet(move)
		task.Settings.Limits.Timeout = time.Hour
		events := f.run(task)
		equal(t, events.last().WakeAt, events[0].Deadline)
		skip(time.Hour)
		equal(t, []any{f.answered(events[0].RunID), f.resume(events[0].RunID, again(task)).ending()}, []any{true, host.CodeDeadline})
	}
}

func TestChildrenThatWaitSuspendTheirParent(t *testing.T) {
	f, skip := openSkipping(t)
	task := f.puppet(spawn("", `"sleep 72h"`) + spawn("", spawn("", awaitPaid)+wait) + spawn("", sleepADay) + wait)
	events := f.run(task)
	id := events[0].RunID
	equal(t, []any{events.ending(), events.wakesAfter(), f.answered(id)}, []any{host.CodeSignal, day, false})
	f.signal(events.last().Wait.RunID, "paid", "1")
	equal(t, []any{f.answered(id), f.resume(id, again(task)).ending(), f.answered(id)}, []any{true, host.CodeTimer, false})
	skip(day + time.Minute)
	f.resume(id, again(task))
	equal(t, f.stored(id).wakesAfter(), 3*day)
	skip(2 * day)
	equal(t, f.resume(id, again(task)).ending(), "completed")
	equal(t, len(f.children(f.stored(id))[0].of(host.RunResumed)), 1)
}

func TestAParentThatWaitsLetsItsChildrenWork(t *testing.T) {
	f, skip := openSkipping(t)
	task := f.puppet(spawn("", useTool("write_file", writeA)+","+sleepADay) + awaitPaid)
	events := f.run(task)
	equal(t, []any{events.ending(), events.wakesAfter(), f.read("a")}, []any{host.CodeSignal, day, "x"})
	skip(day + time.Minute)
	last := f.resume(events[0].RunID, again(task)).last()
	equal(t, []any{last.WakeAt.IsZero(), f.stored(events.of(host.AgentSpawned)[0].Child).ending(), f.answered(last.RunID)}, []any{true, "completed", false})
}

func TestALoopAsksForItsOwnApproval(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	f := open(t)
	pay := `{"op":"approval.ask","title":"Pay","payload":{"cents":12,"note":"` + secret + `"}}`
	task := f.puppet(strings.Join(slices.Repeat([]string{pay}, 3), ",") + "," + spawn("", `{"op":"approval.ask","title":"Mine","payload":"a\nb"}`) + wait)
	events := f.run(task)
	id := events[0].RunID
	question := must(f.Question(t.Context(), id))
	equal(t, []string{events.ending(), question.Name, question.Summary}, []string{host.CodeApproval, host.LoopApproval, "Pay"})
	contains(t, question.Input, "\n  \"cents\": 12,\n  \"note\": \"[REDACTED")
	lacks(t, string(must(json.Marshal(events))), secret)

	with := again(task)
	with.Decision, with.CallID = host.RefuseBecause("too much"), question.CallID
	equal(t, f.resume(id, with).ending(), host.CodeApproval)
	_, err := f.Resume(t.Context(), id, with)
	contains(t, err.Error(), "not waiting")
	with.Decision, with.CallID = host.ApproveForRun, ""
	equal(t, []string{f.resume(id, with).ending(), must(f.Question(t.Context(), id)).Input}, []string{host.CodeApproval, "a\nb"})
	equal(t, fmt.Sprint(f.resume(id, with).replies()[:3]), "[map[approved:false ok:true reason:too much] map[approved:true ok:true] map[approved:true ok:true]]")
}

func TestASecretInASignalIsHiddenFromTheLoop(t *testing.T) {
	f := open(t)
	task := f.puppet(awaitPaid)
	id := f.run(task)[0].RunID
	f.signal(id, "paid", `{"cents": 12, "api_key": "Zq81xLm20vTrK93d"}`)
	shown := string(must(json.Marshal(f.resume(id, again(task)))))
	contains(t, shown, `"cents":12`)
	lacks(t, shown, "Zq81xLm20vTrK93d")
}

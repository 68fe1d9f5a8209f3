//go:build unix

package crashtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// fanOutTurns leaves five to the children, who would go on for ever.
const fanOutTurns = 10

func (d *driver) answerFanOut(request *provider.Request) *provider.Response {
	text := request.Messages[0].Text()
	d.note("asked", text)
	switch text {
	case "do it":
		text = "fan out"
	case "child":
		text = "once more"
	}
	return &provider.Response{Message: provider.NewText(provider.Assistant, text), StopReason: provider.StopEnd, Usage: provider.Usage{InputTokens: 10}}
}

func crashInFanOut(t tester, at ...string) (reached bool) {
	w := world{FanOut: true}.create(t)
	if !w.crashAt(t, at) {
		return false
	}
	w.finishFanOut(t, at)
	return true
}

func (w world) finishFanOut(t tester, at []string) {
	w.live(t, life{})
	h := w.open()
	defer h.Close()
	var last host.Event
	answers, cutOff := map[string]int{}, map[string]int{}
	for event, err := range h.Events(t.Context(), must(h.Find(t.Context(), "last")), 0) {
		if last = must(event, err); event.Type == host.ModelCompleted {
			answers[event.Thread]++
		} else if event.MaybeDelivered {
			cutOff[event.Thread]++
		}
	}
	if last.Type != host.RunCompleted || last.Turns+last.AgentTurns != fanOutTurns {
		t.Fatalf("%s: the family must use exactly its turns, but ended with %+v", at, last)
	}
	var reply struct{ Results []struct{ Text string } }
	must(0, json.Unmarshal(last.Value, &reply))
	if got := fmt.Sprint(reply.Results); got != "[{q1} {q2} {q3} {q4}]" {
		t.Fatalf("%s: the batch gave %s", at, got)
	}
	for n := 1; n <= 4; n++ {
		thread := fmt.Sprint("t", n)
		asked := len(slices.DeleteFunc(w.notes("asked"), func(text string) bool { return text != fmt.Sprint("q", n) }))
		if answers[thread] != 1 || asked > 1+cutOff[thread] || len(cutOff) > 2*len(at) {
			t.Fatalf("%s: %s was asked %d times, with the answers %v and the cut-off calls %v", at, thread, asked, answers, cutOff)
		}
	}
}

func TestNoCrashInAFanOutLosesAnAnswerOrStretchesTheBudget(t *testing.T) {
	if testing.Short() {
		t.Skip("it kills many processes")
	}
	t.Parallel()
	for count := 1; crashInFanOut(t, fmt.Sprint("after append:", count)); {
		count += 2
	}
}

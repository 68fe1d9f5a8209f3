package display

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rssrun/rssrun/host"
)

// modelCalls are those that are under way. A batch has many, whose events interleave.
type modelCalls struct {
	models   map[string]string // by thread
	answered int               // since none was under way
	noted    host.Event        // the last wait or cut-off call, which is not told again for each of its neighbours
}

func (t *Transcript) showModelCall(event host.Event) {
	calls, model := &t.calls, t.calls.models[event.Thread]
	repeats := calls.noted.Type == event.Type && calls.noted.Seq == event.Seq-1 && calls.noted.Thread != event.Thread
	wait := roundTime(time.Duration(event.WaitMS) * time.Millisecond)
	if event.Thread == mainThread && (event.Type == host.ModelRetrying || event.Type == host.ModelFailed) {
		t.streamed.Reset()
	}
	switch event.Type {
	case host.ModelRequested:
		t.release()
		if len(calls.models) == 0 {
			*calls = modelCalls{models: map[string]string{}}
		}
		calls.models[event.Thread] = event.Model
		t.waitForModel(event.Model)
	case host.ModelWaiting:
		if calls.noted = event; !repeats {
			t.screen.Note("waiting %s for the rate limit or the budget", wait)
		}
		t.wait("waiting")
	case host.ModelRetrying:
		reason, how := "the model call failed", "retrying in "+wait.String()
		if event.Error != nil {
			reason = Line(event.Error.Message, lineWidth)
		}
		if model != "" && event.Model != "" && event.Model != model {
			how, calls.models[event.Thread] = "falling back to "+Line(event.Model, lineWidth), event.Model
		}
		t.screen.endLine()
		t.screen.line(span{yellow, calls.label(event) + how + ": " + reason})
		t.wait("waiting to retry")
	case host.ModelFailed:
		label := calls.label(event)
		switch delete(calls.models, event.Thread); {
		case event.MaybeDelivered && repeats:
			calls.noted = event
		case event.MaybeDelivered && len(calls.models) > 0:
			calls.noted = event
			t.screen.Note("model calls were cut off; the provider may have served and billed them")
		case event.MaybeDelivered:
			calls.noted = event
			t.screen.Note("a model call was cut off; the provider may have served and billed it")
		case label != "" && event.Error != nil:
			t.screen.line(span{yellow, label + Line(event.Error.Message, lineWidth)})
		}
	case host.ModelCompleted:
		delete(calls.models, event.Thread)
		calls.answered++
		if t.showMessage(event); len(calls.models) == 0 {
			t.wait("working")
		} else {
			t.waitForModel(model)
		}
	}
}

// label names an event's thread if its call is one of several.
func (c *modelCalls) label(event host.Event) string {
	if len(c.models) == 0 || len(c.models)+c.answered == 1 {
		return ""
	}
	return "thread " + Line(event.Thread, lineWidth) + ": "
}

func (t *Transcript) waitForModel(model string) {
	label := "waiting for " + cmp.Or(model, "the model")
	if calls := &t.calls; len(calls.models)+calls.answered > 1 {
		label += fmt.Sprintf(" (%d under way, %d answered)", len(calls.models), calls.answered)
	}
	t.wait(label)
}

package display

import (
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestTheCallsOfABatchAreToldApart(t *testing.T) {
	down := &host.Error{Message: "down"}
	got := render(Progress,
		host.Event{Seq: 1, Type: host.ModelRequested, Thread: "t1", Model: "small"},
		host.Event{Seq: 2, Type: host.ModelRequested, Thread: "t2", Model: "large"},
		host.Event{Seq: 3, Type: host.ModelRequested, Thread: "t3", Model: "large"},
		host.Event{Seq: 4, Type: host.ModelRetrying, Thread: "t1", Model: "small", WaitMS: 1500, Error: down},
		host.Event{Seq: 5, Type: host.ModelFailed, Thread: "t1", Error: down},
		host.Event{Seq: 6, Type: host.ModelFailed, Thread: "t2", Error: down, MaybeDelivered: true},
		host.Event{Seq: 7, Type: host.ModelFailed, Thread: "t3", Error: down, MaybeDelivered: true},
	)
	want := "thread t1: retrying in 1.5s: down\nthread t1: down\nmodel calls were cut off; the provider may have served and billed them\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

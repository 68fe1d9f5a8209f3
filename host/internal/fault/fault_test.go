package fault_test

import (
	"context"
	"runtime"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/internal/fault"
)

func TestContainNamesWhoMisbehaved(t *testing.T) {
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	for want, work := range map[string]func(){
		"the hook panicked: oh":        func() { panic("oh") },
		"the hook ended its goroutine": runtime.Goexit,
		"the hook did not stop":        func() { <-t.Context().Done() },
	} {
		ctx := t.Context()
		if strings.HasSuffix(want, "stop") {
			ctx = stopped
		}
		_, err := fault.Contain(ctx, "the hook", 0, func() (int, error) { work(); return 0, nil })
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

package agentscripts_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func TestToolsThatWaitToBeLoadedTakeNoneOfTheWindow(t *testing.T) {
	j := narrowJob(t, &narrowModel{window: 16_000, steps: 5, step: talk(3000)}, true)
	for i := range 100 {
		waiting := tool.Func(fmt.Sprint("tool_", i), strings.Repeat("words ", 120), func(context.Context, struct{}) (string, error) { return "", nil })
		waiting.OnDemand = true
		j.Tools = append(j.Tools, waiting)
	}
	last := j.run()
	if splices := j.events(last, host.ThreadSpliced); ending(last) != "done" || len(splices) > 0 {
		t.Errorf("it ended in %q, after %d compactions", ending(last), len(splices))
	}
}

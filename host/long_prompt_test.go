package host_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
)

func TestALongPromptReachesTheLoopAndTheModelAndIsReplayed(t *testing.T) {
	var given []string
	f := open(t, func(options *host.Options) {
		options.Trace = func(_ string, request, reply []byte) {
			if strings.Contains(string(request), `"run.context"`) {
				var run struct{ Prompt string }
				must(0, json.Unmarshal(reply, &run))
				given = append(given, run.Prompt)
			}
		}
	})
	task := f.task(say("done"))
	task.Prompt = strings.Repeat("a \"line\" <é>\n", 20_000)
	whole := f.run(task)
	id := whole[0].RunID
	fork := f.follow(must(f.Fork(t.Context(), id, whole.of(host.ModelRequested)[0].Seq, again(task))), nil)
	equal(t, []any{whole.ending(), fork.ending(), len(given)}, []any{"completed", "completed", 2})
	for i, prompt := range append(given, f.stored(id)[0].Prompt, requestsOf(task)[1].Messages[0].Text()) {
		if prompt != task.Prompt {
			t.Errorf("copy %d has %d bytes, and differs", i, len(prompt))
		}
	}
	must(f.Replay(t.Context(), must(f.Recording(t.Context(), id)), nil))
}

package host_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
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
	recording, path := must(f.Recording(t.Context(), id)), filepath.Join(t.TempDir(), "run.rssrun")
	must(f.Replay(t.Context(), recording, nil))
	var export bytes.Buffer
	must(0, recording.Export(&export))
	must(0, os.WriteFile(path, export.Bytes(), 0o600))
	must(f.Replay(t.Context(), must(host.ReadRecording(path)), nil))
	lines := must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(export.Bytes()), int64(export.Len()))), "journal.jsonl"))
	if bytes.Contains(lines, []byte(`"repeats"`)) {
		t.Error("the export has a reply that the first release could not read")
	}
}

package javascript

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/vm"
)

// echoModel is a host whose model answers with its thread's name. It refuses any request that has a temperature.
func echoModel(batches *[]string) func([]byte) vm.Reply {
	threads := 0
	return func(request []byte) vm.Reply {
		var asked struct {
			Op, Thread string
			Calls      []struct{ Thread string }
		}
		_ = json.Unmarshal(request, &asked)
		answer := func(thread string) string {
			return fmt.Sprintf(`{"ok":true,"text":%q,"stop_reason":"end","tool_calls":[]}`, thread)
		}
		reply := `{"ok":true,"length":2}`
		switch {
		case strings.Contains(string(request), "temperature"):
			reply = `{"ok":false,"error":{"code":"invalid_request","message":"too hot"}}`
		case asked.Op == "thread.new":
			threads++
			reply = fmt.Sprintf(`{"ok":true,"thread":"t%d"}`, threads)
		case asked.Op == "provider.call":
			reply, *batches = answer(asked.Thread), append(*batches, "1")
		case asked.Op == "provider.batch":
			var results []string
			for _, call := range asked.Calls {
				results = append(results, answer(call.Thread))
			}
			reply, *batches = `{"ok":true,"results":[`+strings.Join(results, ",")+`]}`, append(*batches, fmt.Sprint(len(results)))
		}
		return vm.Reply{Body: []byte(reply)}
	}
}

func TestModelCallsThatAreStartedTogetherShareABatch(t *testing.T) {
	for name, c := range map[string]struct{ source, batches, log string }{
		"in order": {`log((await Promise.all([ask("a"), ask("b"), main.run()])).join())`, "3", "t1,t2,main"},
		"but not two on one thread": {
			`await Promise.all([main.askAsync(), main.askAsync(), ask("a")]); log("over")`, "2 1", "over",
		},
		"and a wide fan-out uses its threads again": {
			`log(new Set(await Promise.all(Array.from({length: 250}, () => ask("a")))).size)`, "100 100 50", "100",
		},
		"and a malformed one fails alone": {
			`log((await Promise.allSettled([ask("a"), ask("b"), ask("c"), ask("d", {temperature: "hot"})])).map((r) => r.value ?? r.reason.code).join())`,
			"2 1", "t1,t2,t3,invalid_request",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var batches []string
			r := &trial{answer: echoModel(&batches)}
			err := r.run(t, files{"loop.ts": `import {ask, main} from "rssrun"; const {log} = console;` + c.source})
			if got := strings.Join(batches, " "); err != nil || got != c.batches || strings.TrimSpace(r.log.String()) != c.log {
				t.Errorf("got batches of %s, the log %q and %v; want %s and %q", got, &r.log, err, c.batches, c.log)
			}
		})
	}
}

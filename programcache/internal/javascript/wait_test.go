package javascript

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/vm"
)

const timedOut = `{"timed_out":true,"ok":true}`

// A wait is a request, with its time-out in whole seconds, and the reply to it.
type wait struct{ request, reply string }

func TestTimersAndMessagesWaitSideBySide(t *testing.T) {
	signal := func(name string, value any) string {
		return fmt.Sprintf(`{"name":%q,"value":%v,"ok":true}`, name, value)
	}
	const hello = `{"text":"hello","ok":true}`
	for name, c := range map[string]struct {
		source string
		waits  []wait
		log    string
	}{
		"a timer wins, and the lost wait does not hold up the end": {
			`log(await Promise.race([nextInput(), sleep(5000).then(() => "late")]))`,
			[]wait{{"input.next 5s", timedOut}}, "late",
		},
		"a signal wins, and the lost sleep does not hold up the end": {
			`log(await Promise.race([nextSignal("a").then((n) => n + 1), sleep(9e9).then(() => log("late"))]))`,
			[]wait{{"signal.wait a 2500h0m0s", signal("a", 1)}}, "2",
		},
		"a lost wait swallows no message": {
			`for (let i = 0; i < 3; i++) { log(await Promise.any([nextSignal("a"), sleep(1000)])); await sleep(1000) }`,
			[]wait{{"signal.wait a 1s", timedOut}, {"signal.wait a 1s", signal("a", 1)}, {"signal.wait a 1s", signal("a", 2)}}, "undefined 1 2",
		},
		"a wait can run in several races": {
			`const paid = nextSignal("a"); while (!await Promise.race([paid, sleep(2000)])) log("remind"); log(await paid)`,
			[]wait{{"signal.wait a 2s", timedOut}, {"signal.wait a 2s", signal("a", 7)}}, "remind 7",
		},
		"a deadline keeps its time from race to race": {
			`const end = sleep(9000).then(() => "end"); log(await Promise.race([nextSignal("a"), sleep(4000), end]))
			 log(await Promise.race([nextSignal("a"), end]))`,
			[]wait{{"signal.wait a 4s", timedOut}, {"signal.wait a 5s", timedOut}}, "undefined end",
		},
		"a loser that someone else awaits goes on": {
			`const b = nextSignal("b"); b.then(log); log(await Promise.race([nextSignal("a"), b]))`,
			[]wait{{"signal.wait b a", signal("a", 1)}, {"signal.wait b", signal("b", 2)}}, "1 2",
		},
		"each message goes to one wait, in order": {
			`log(...await Promise.all([nextSignal("a"), nextInput(), nextSignal("a")]))`,
			[]wait{
				{"signal.wait a or input", signal("a", 1)}, {"signal.wait a or input", `{"has_input":true,"ok":true}`},
				{"input.next", hello}, {"signal.wait a", signal("a", 2)},
			}, "1 hello 2",
		},
		"callbacks run during a blocking wait": {
			`const i = setInterval(log, 3000, "tick"); setTimeout(clearInterval, 7000, i); log(waitForInput())`,
			[]wait{{"input.next 3s", timedOut}, {"input.next 3s", timedOut}, {"input.next 1s", timedOut}, {"input.next", hello}}, "tick tick hello",
		},
		"a timer of over a year takes several waits": {
			`log(await Promise.race([nextSignal("a"), sleep(366 * 86_400_000)]))`,
			[]wait{{"signal.wait a 8760h0m0s", timedOut}, {"signal.wait a 24h0m0s", timedOut}}, "undefined",
		},
		"a refusal rejects": {
			`await nextSignal("?").catch((error) => log(error.code))`,
			[]wait{{"signal.wait ?", `{"error":{"code":"invalid_request","message":"no"},"ok":false}`}}, "invalid_request",
		},
		"a race of sleeps alone is as in Node": {
			`log(await Promise.race([sleep(1).then(() => 1), sleep(2).then(() => log(2))]))`, nil, "1 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var r trial
			var elapsed time.Duration
			left := c.waits
			r.answer = func(request []byte) vm.Reply {
				got, timeout := describeWait(t, request)
				if len(left) == 0 || left[0].request != got {
					t.Errorf("sent %q, with %q to come", got, left)
					return vm.Reply{Body: []byte(`{"ok":false,"error":{}}`)}
				}
				reply := left[0].reply
				if left = left[1:]; reply == timedOut {
					elapsed += timeout
				}
				return vm.Reply{Body: []byte(reply), Time: r.Start.Add(elapsed)}
			}
			err := r.run(t, files{"loop.ts": `import {nextInput, nextSignal, sleep, waitForInput} from "rssrun"; const {log} = console;` + c.source})
			if got := strings.Join(strings.Fields(r.log.String()), " "); err != nil || got != c.log || len(left) > 0 {
				t.Errorf("logged %q, want %q; never sent %q; %v", got, c.log, left, err)
			}
		})
	}
}

func describeWait(t *testing.T, request []byte) (description string, timeout time.Duration) {
	var sent struct {
		Op, Name  string
		OrNames   []string `json:"or_names"`
		OrInput   bool     `json:"or_input"`
		TimeoutMs *int64   `json:"timeout_ms"`
	}
	if err := json.Unmarshal(request, &sent); err != nil {
		t.Error(err)
	}
	words := append(strings.Fields(sent.Op+" "+sent.Name), sent.OrNames...)
	if sent.OrInput {
		words = append(words, "or input")
	}
	if sent.TimeoutMs != nil {
		timeout = time.Duration(*sent.TimeoutMs) * time.Millisecond
		words = append(words, timeout.Round(time.Second).String())
	}
	return strings.Join(words, " "), timeout
}

// A stored journal holds these bytes, and a rebuilt loop must repeat them.
func TestInputWithNoTimerHasNoTimeout(t *testing.T) {
	r := trial{reply: `{"text":"a","ok":true}`}
	err := r.run(t, files{"loop.ts": `import {pollInput, sleep, waitForInput} from "rssrun"; await sleep(5); waitForInput(); pollInput()`})
	if got := strings.Join(r.requests, ""); err != nil || got != `{"op":"input.next"}{"op":"input.next","wait":false}` {
		t.Errorf("sent %s; %v", got, err)
	}
}

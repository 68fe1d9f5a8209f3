// Loop is an agent that leans on all that a resume must bring back: chance, the
// clock, its log, views of the thread and a person's input.
package main

import (
	"bufio"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

var replies = bufio.NewReader(os.Stdin)

func call(request string) string {
	os.Stdout.WriteString(request + "\n")
	reply, _ := replies.ReadString('\n')
	if !strings.Contains(reply, `"ok":true`) {
		panic(reply)
	}
	return reply
}

func main() {
	for {
		answer := call(`{"op":"provider.call"}`)
		println("answered")
		switch {
		case strings.Contains(answer, "fan out"):
			fanOut()
			return
		case strings.Contains(answer, "once more"):
			continue
		case strings.Contains(answer, "fetch from "):
			fetchAndRead(answer)
			return
		case strings.Contains(answer, "question"):
			call(`{"op":"input.next"}`)
			call(`{"op":"thread.append","messages":[{"role":"user","text":"go on"}]}`)
		case strings.Contains(answer, `"tool_calls":[]`):
			return
		default:
			call(`{"op":"tool.dispatch"}`)
		}
		mix := rand.Int64() ^ time.Now().UnixNano() ^ int64(len(call(`{"op":"thread.read"}`)))
		call(`{"op":"event.emit","name":"mix","value":"` + strconv.FormatInt(mix, 36) + `"}`)
	}
}

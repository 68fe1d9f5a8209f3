package agent

import (
	"strconv"
	"time"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

// Sleep is the tool with which a model waits, for five minutes at most.
func Sleep() Tool {
	return Tool{Run: sleep, Tool: rssrun.Tool{
		Name:        "sleep",
		Description: "Wait, up to 300 seconds.",
		Schema:      `{"type":"object","properties":{"seconds":{"type":"number","minimum":0,"maximum":300}},"required":["seconds"]}`,
	}}
}

func sleep(arguments rssrun.Value) (string, error) {
	pause := time.Duration(arguments.Get("seconds").Float() * float64(time.Second))
	const longestNap = 50 * time.Second // one of over a minute would suspend a run on the command line
	for left := pause; left > 0; left -= longestNap {
		time.Sleep(min(left, longestNap))
	}
	return "Slept for " + strconv.FormatInt(pause.Milliseconds(), 10) + " ms.", nil
}

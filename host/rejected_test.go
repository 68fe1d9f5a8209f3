package host_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/openai"
)

func TestAModelHearsWhyItsCallWasRejectedButNotForEver(t *testing.T) {
	rejection := modeltest.Raw(http.StatusBadRequest, "application/json",
		`{"error":{"message":"missing properties: 'path'","code":"tool_use_failed","failed_generation":"<function=read_file>"}}`)
	f := open(t)
	run := func(replies ...modeltest.Reply) (story, []*modeltest.Request) {
		server, task := modeltest.Serve(t, replies...), f.task()
		task.Provider = must(openai.New(provider.Endpoint{BaseURL: server.URL}))
		return f.run(task), server.Requests()
	}

	events, requests := run(rejection, modeltest.Call("search_files", map[string]string{"pattern": "x"}), modeltest.Say("done"))
	equal(t, events.ending(), "completed")
	contains(t, string(requests[1].Body), "missing properties: 'path'")
	contains(t, string(requests[1].Body), "<function=read_file>")
	equal(t, strings.Contains(string(requests[2].Body), "missing properties"), false)

	events, requests = run(rejection.Forever())
	equal(t, events.last().Type, host.RunSuspended)
	equal(t, events.ending(), "invalid_answer")
	equal(t, len(requests), 6)
	equal(t, len(requests[5].Messages), len(requests[0].Messages)+2)
}

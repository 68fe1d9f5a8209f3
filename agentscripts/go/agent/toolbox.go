package agent

import (
	"slices"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

// A Tool is one that the loop answers itself. An error goes to the model, as the call's result.
type Tool struct {
	rssrun.Tool
	Run func(arguments rssrun.Value) (string, error)
	// Start is set instead if neighbouring calls can run side by side. It is told how many are yet to start.
	Start func(arguments rssrun.Value, left int) (wait func() (string, error))
	// Final means that once a call succeeds, the rest of that answer's calls are refused.
	Final bool
}

const maxSideBySide = 8

// A Toolbox runs an answer's calls in order, be they the host's or the loop's.
type Toolbox struct {
	own       map[string]Tool
	rules     rules
	processes []string // started in the background, and not seen to end
}

// NewToolbox offers tools besides the host's. Where names clash, the host's tool stays.
func NewToolbox(c *Conversation, tools ...Tool) *Toolbox {
	b := &Toolbox{own: map[string]Tool{}, rules: rules{conversation: c}}
	for _, tool := range tools {
		if _, taken := c.hostTool(tool.Name); !taken {
			b.own[tool.Name], c.Options.Define = tool, append(c.Options.Define, tool.Tool)
		}
	}
	c.Recaps = append(c.Recaps, b.recapProcesses, b.rules.recap)
	return b
}

func (c *Conversation) hostTool(name string) (rssrun.Tool, bool) {
	if i := slices.IndexFunc(c.run.Tools, func(tool rssrun.Tool) bool { return tool.Name == name }); i >= 0 {
		return c.run.Tools[i], true
	}
	return rssrun.Tool{}, false
}

// Run gives each of an answer's calls its result.
func (b *Toolbox) Run(answer rssrun.Answer) (results []rssrun.Result, err error) {
	deferred, err := b.rules.review(answer)
	// The host also takes a call whose arguments broke its schema, to tell the model why.
	forHost := func(call rssrun.Call) bool { return deferred[call.ID] == "" && call.Arguments == "" }
	closed := false
	for calls := answer.Calls; len(calls) > 0 && err == nil; calls = answer.Calls[len(results):] {
		var batch []rssrun.Result
		switch first, tool := calls[0], b.own[calls[0].Name]; {
		case closed:
			batch, err = settle(first, "", notExecuted("the result has been handed in already"))
		case forHost(first):
			batch, err = rssrun.Main.Dispatch(leading(calls, forHost)...)
		case deferred[first.ID] != "":
			batch, err = settle(first, deferred[first.ID], notExecuted("deferred until the folder's rules have been read"))
		case tool.Final && len(deferred) > 0:
			batch, err = settle(first, "", notExecuted("a call in this answer was deferred, so the work is not done yet"))
		case tool.Final && slices.ContainsFunc(results, wentWrong):
			batch, err = settle(first, "", notExecuted("a call before it in this answer failed; read that result before you end"))
		case tool.Start != nil:
			same := leading(calls, func(call rssrun.Call) bool { return call.Name == first.Name && !forHost(call) })
			batch, err = sideBySide(tool, same[:min(len(same), maxSideBySide)])
		default:
			content, failure := tool.Run(first.Arguments)
			batch, err = settle(first, content, failure)
			closed = tool.Final && failure == nil
		}
		results = append(results, batch...)
	}
	b.watchProcesses(results)
	return results, err
}

func wentWrong(result rssrun.Result) bool {
	return !result.OK || result.Name == "terminal" && (result.Data.Get("exit_code").Int() != 0 || result.Data.Get("signal").Exists())
}

func leading(calls []rssrun.Call, match func(rssrun.Call) bool) []rssrun.Call {
	count := 0
	for count < len(calls) && match(calls[count]) {
		count++
	}
	return calls[:count]
}

func sideBySide(tool Tool, calls []rssrun.Call) (results []rssrun.Result, err error) {
	waits := make([]func() (string, error), len(calls))
	for i, call := range calls {
		waits[i] = tool.Start(call.Arguments, len(calls)-i)
	}
	for i, wait := range waits {
		content, failure := wait()
		result, err := settle(calls[i], content, failure)
		if err != nil {
			return nil, err
		}
		results = append(results, result...)
	}
	return results, nil
}

func settle(call rssrun.Call, content string, failure error) ([]rssrun.Result, error) {
	result, err := rssrun.Main.Settle(call, content, errorOf(failure))
	return []rssrun.Result{result}, err
}

func notExecuted(why string) error { return &rssrun.Error{Code: "not_executed", Message: why} }

func (b *Toolbox) watchProcesses(results []rssrun.Result) {
	for _, result := range results {
		id := result.Data.Get("process_id").String()
		switch {
		case id != "" && exited(result):
			b.processes = slices.DeleteFunc(b.processes, func(other string) bool { return other == id })
		case id != "" && result.Name == "terminal":
			b.processes = append(b.processes, id)
		}
	}
}

func exited(result rssrun.Result) bool {
	return result.Data.Get("exit_code").Exists() || result.Data.Get("signal").Exists()
}

func (b *Toolbox) recapProcesses() string {
	if len(b.processes) == 0 {
		return ""
	}
	return "In the background, oldest first: process_id: " + strings.Join(b.processes, ", process_id: ") + "\n"
}

// Best-of tries several fixes at once, each in a draft of the workspace, and applies the first
// whose tests pass. The loop runs them itself, so no model can win by saying that they do.
//
// Its input is {"n": 3, "test": ["go", "test", "./..."]}, and those are the defaults.
package main

import (
	"cmp"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const system = "Fix the code, not the tests. They are run for you once you stop calling tools."

func main() { rssrun.Start(loop) }

func loop(run *rssrun.Run) error {
	test := cmp.Or(run.Input.Get("test"), `["go","test","./..."]`)
	if run.Input.Get("attempt").Bool() {
		return attempt(test)
	}
	n, input := max(cmp.Or(run.Input.Get("n").Int(), 3), 1), rssrun.JSON(rssrun.Object{"attempt": true, "test": test})
	for i := range n {
		// Each child is this loop again. They get equal shares of every budget, with one left for the apply.
		if _, err := rssrun.Spawn(rssrun.Child{Program: "self", Prompt: run.Prompt, Input: input, Draft: true, Parts: n + 1 - i}); err != nil {
			return err
		}
	}
	outcomes, err := rssrun.Wait()
	if err != nil {
		return err
	}
	return applyFirst(outcomes)
}

// applyFirst finishes with the first fix that passed its tests, and still fits the workspace.
func applyFirst(outcomes []rssrun.Outcome) error {
	var failures []string
	for _, outcome := range outcomes {
		if !outcome.OK {
			failures = append(failures, outcome.Agent+": "+outcome.Error.Message)
			continue
		}
		result, err := rssrun.Apply(outcome.Agent)
		if err != nil {
			return err
		}
		if result.Applied {
			return rssrun.Finish(outcome.Text, rssrun.JSON(rssrun.Object{"applied": outcome.Agent}))
		}
		failures = append(failures, outcome.Agent+": it conflicts in "+strings.Join(result.Conflicts, ", "))
	}
	return &rssrun.Error{Code: "no_fix", Message: "no fix was applied\n" + strings.Join(failures, "\n")}
}

// attempt is a child's part. It completes only if the tests pass in its draft.
func attempt(test rssrun.Value) error {
	for {
		answer, err := rssrun.Main.Ask(rssrun.Options{System: system})
		if err != nil {
			return err
		}
		if len(answer.Calls) == 0 {
			break
		}
		if _, err := rssrun.Main.Dispatch(); err != nil {
			return err
		}
	}
	tests, err := rssrun.CallTool("terminal", rssrun.Object{"argv": test})
	if err != nil {
		return err
	}
	if tests.Error != nil {
		return tests.Error
	}
	if code := tests.Data.Get("exit_code"); !code.Exists() || code.Int() != 0 {
		return &rssrun.Error{Code: "tests_fail", Message: "the tests fail"}
	}
	return nil
}

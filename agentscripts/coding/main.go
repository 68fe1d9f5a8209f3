// Coding is the loop behind builtin:coding: it works on a repository until the
// model gives its result.
package main

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/agent"
	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

//go:embed prompt.md
var prompt string

//go:embed prompt_no_workspace.md
var promptNoWorkspace string

func main() { rssrun.Start(loop) }

func loop(run *rssrun.Run) error {
	system := promptFor(run) + agent.DescribeWorkspace(run) + agent.DescribeInput(run) + agent.DescribeOutput(run)
	conversation, err := agent.Open(run, rssrun.Options{System: system})
	if err != nil {
		return err
	}
	notebook, err := agent.OpenNotebook(conversation)
	if err != nil {
		return err
	}
	ending := agent.NewEnding(conversation)
	own := []agent.Tool{notebook.Plan(), notebook.Memory(), agent.Sleep(), ending.Tool("finish", "End the run with your final answer.")}
	if run.CanSpawn {
		own = append(own, agent.Delegate())
	}
	tools := agent.NewToolbox(conversation, own...)
	if conversation.AskedToCompact() {
		return conversation.CompactAndFinish()
	}

	var repeats agent.Repeats
	for {
		answer, err := conversation.Ask()
		if err != nil {
			return err
		}
		results, err := tools.Run(answer)
		if len(answer.Calls) == 0 {
			err = ending.Judge(answer)
		}
		if err != nil {
			return err
		}
		steered, err := conversation.Steer()
		if steered {
			ending.Reopen()
			repeats = agent.Repeats{}
		} else if !ending.Done {
			err = cmp.Or(err, ending.Review(results), repeats.Check(results))
		}
		if err == nil && ending.Done {
			repeats, err = agent.Repeats{}, ending.SendBack(ending.Finish())
		}
		if err != nil {
			return err
		}
	}
}

// promptFor names no tool that the run lacks.
func promptFor(run *rssrun.Run) string {
	if run.Workspace == "" {
		return promptNoWorkspace
	}
	has := func(name string) bool {
		return slices.ContainsFunc(run.Tools, func(tool rssrun.Tool) bool { return tool.Name == name })
	}
	editing := ""
	if run.Environment.Mode != "read-only" && has("patch") && has("write_file") {
		editing = " Use `patch` for edits and `write_file` for new files."
	}
	return strings.Replace(prompt, "{editing}", editing, 1)
}

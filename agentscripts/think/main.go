// Think is the loop behind builtin:think: it gets one answer, with no tools.
package main

import (
	"cmp"

	"github.com/rssrun/rssrun/agentscripts/go/agent"
	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const prompt = "Answer from what you are given. You have no tools.\n"

func main() { rssrun.Start(loop) }

func loop(run *rssrun.Run) error {
	system := prompt + agent.DescribeInput(run) + agent.DescribeOutput(run)
	conversation, err := agent.Open(run, rssrun.Options{System: system, Tools: []string{}})
	if err != nil {
		return err
	}
	if conversation.AskedToCompact() {
		return conversation.CompactAndFinish()
	}
	ending := agent.NewEnding(conversation)
	tools := agent.NewToolbox(conversation) // only to refuse calls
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
		if err := cmp.Or(err, repeats.Check(results)); err != nil {
			return err
		}
		if steered, err := conversation.Steer(); err != nil {
			return err
		} else if steered {
			ending.Reopen()
		}
		if ending.Done {
			if err := ending.SendBack(ending.Finish()); err != nil {
				return err
			}
		}
	}
}

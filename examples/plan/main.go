// Plan first has the model write a plan, with tools that only read, and then
// gives it the steps one at a time.
package main

import (
	"errors"
	"strconv"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const (
	planner = "Look at what you need, and then answer with a plan of small steps, as JSON that meets this schema: " + schema
	worker  = "Do only the step that you are given, and say what you did."
	schema  = `{"type":"object","required":["steps"],"properties":{` +
		`"steps":{"type":"array","minItems":1,"maxItems":12,"items":{"type":"string"}}}}`
	planAttempts = 3
)

func main() { rssrun.Start(loop) }

func loop(run *rssrun.Run) error {
	steps, err := plan(run)
	if err != nil {
		return err
	}
	for i, step := range steps {
		order := "Step " + strconv.Itoa(i+1) + " of " + strconv.Itoa(len(steps)) + ": " + step.String()
		if err := rssrun.Main.Append(rssrun.User(order)); err != nil {
			return err
		}
		if _, err := work(rssrun.Options{System: worker}); err != nil {
			return err
		}
	}
	return nil
}

func plan(run *rssrun.Run) ([]rssrun.Value, error) {
	options := rssrun.Options{System: planner, Tools: []string{}} // the host refuses a call to any other
	for _, tool := range run.Tools {
		if tool.ReadOnly {
			options.Tools = append(options.Tools, tool.Name)
		}
	}
	for range planAttempts {
		text, err := work(options)
		if err != nil {
			return nil, err
		}
		plan, problem, err := rssrun.Extract(schema, text)
		if err != nil {
			return nil, err
		}
		if problem == "" {
			return plan.Get("steps").Items(), rssrun.Emit("plan", plan)
		}
		if err := rssrun.Main.Append(rssrun.User("That is not a plan: " + problem)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the model gave no usable plan")
}

// work lets the model use tools until it answers.
func work(options rssrun.Options) (string, error) {
	for {
		answer, err := rssrun.Main.Ask(options)
		if err != nil || len(answer.Calls) == 0 {
			return answer.Text, err
		}
		if _, err := rssrun.Main.Dispatch(); err != nil {
			return "", err
		}
	}
}

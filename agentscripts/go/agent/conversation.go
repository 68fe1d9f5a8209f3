// Package agent is the judgement of the built-in loops, in pieces that any Go
// loop can use. Like the SDK that it is built on, it keeps clear of fmt,
// reflect and encoding/json.
package agent

import (
	"errors"
	"strings"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const (
	codeOverflow       = "context_overflow"
	maxOverflowRetries = 4
)

// A Conversation is the main thread, kept inside the model's window.
type Conversation struct {
	// Options go with every request. Leave them alone after the first, so that prompt caches hit.
	Options rssrun.Options
	// Recaps say what the model must still know once the history is summarised.
	Recaps []func() string

	run    *rssrun.Run
	asker  rssrun.Asker
	window window
	// pinned holds the indexes of the task and of later input, which are never summarised.
	pinned      []int
	pinnedBytes int
	compactions int
	rounds      int // answers with calls
}

// Open takes charge of [rssrun.Main], before anything is added to it.
func Open(run *rssrun.Run, options rssrun.Options) (*Conversation, error) {
	c := &Conversation{Options: options, run: run}
	if run.Prompt == "" {
		return c, nil
	}
	return c, c.pinLast(run.Prompt)
}

// Ask gets the model's next answer, and compacts the thread first if it must. A refusal is an error.
func (c *Conversation) Ask() (rssrun.Answer, error) {
	size, err := c.measure()
	if err == nil && size.loose > size.room {
		size, err = c.shrink(size)
	}
	for retries := 0; err == nil; retries++ {
		answer, failure := c.asker.Ask(rssrun.Main, c.Options)
		if failure == nil {
			if c.window.accept(size.total); len(answer.Calls) > 0 {
				c.rounds++
			}
			return answer, refusal(answer)
		}
		if errorOf(failure).Code != codeOverflow || retries == maxOverflowRetries {
			return answer, failure
		}
		refused := size
		if size, err = c.afterOverflow(); err == nil && retries > 0 && size.total >= refused.total {
			return answer, failure
		}
	}
	return rssrun.Answer{}, err
}

// afterOverflow shrinks the thread whatever the estimate says, since the server knows better.
func (c *Conversation) afterOverflow() (requestSize, error) {
	size, err := c.measure()
	if err != nil {
		return size, err
	}
	c.window.refuse(size)
	size.room = min(c.window.room(size), max(size.loose*2/3, leastRoom/2))
	return c.shrink(size)
}

func refusal(answer rssrun.Answer) error {
	if answer.StopReason != "refusal" {
		return nil
	}
	return &rssrun.Error{Code: "refusal", Message: strings.TrimSpace("the model refused to answer. " + answer.Text)}
}

// Steer adds each message that a person has sent since the last look, and reports whether there was any.
func (c *Conversation) Steer() (steered bool, err error) {
	for {
		text, err := rssrun.PollInput()
		if err != nil || text == "" {
			return steered, err
		}
		if blank(text) {
			continue
		}
		if err := Tell(text); err != nil {
			return steered, err
		}
		if err := c.pinLast(text); err != nil {
			return true, err
		}
		steered = true
	}
}

func (c *Conversation) pinLast(text string) error {
	length, err := rssrun.Main.Len()
	c.pinned, c.pinnedBytes = append(c.pinned, length-1), c.pinnedBytes+len(text)+framing
	return err
}

// Tell gives the model a message of the loop's own.
func Tell(text string) error { return rssrun.Main.Append(rssrun.User(text)) }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// errorOf gives any error a code. It returns nil for nil.
func errorOf(err error) *rssrun.Error {
	if typed, ok := errors.AsType[*rssrun.Error](err); ok || err == nil {
		return typed
	}
	return &rssrun.Error{Code: "tool_error", Message: err.Error()}
}

package chat

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"
)

// A question waits for this long a pause in typing, so that the rest of a sentence does not answer it.
const pause = 750 * time.Millisecond

// A question has a line of its own, and the one that was being typed waits for it.
type question struct {
	text   string
	editor *editor
	answer func(Input)
	// With choices, the question is a picker, and its line filters them into the menu.
	choices []Choice
	menu    menu
}

// Ask returns the next line that is typed from its start, or [io.EOF] after
// Ctrl-D. Only one question can be open.
func (c *Console) Ask(ctx context.Context, text string) (string, error) {
	return c.ask(ctx, &question{text: text}, pause)
}

// Choose returns the value of the choice that the person picks, or [io.EOF] if they pick none.
func (c *Console) Choose(ctx context.Context, text string, choices []Choice) (string, error) {
	if !c.cooked {
		return c.ask(ctx, &question{text: text, choices: choices}, 0)
	}
	for i, choice := range choices {
		c.screen.Note("%3d  %s  %s", i+1, choice.Label, choice.Detail)
	}
	answer, err := c.Ask(ctx, text+" Enter its number:")
	if err != nil {
		return "", err
	}
	if n, _ := strconv.Atoi(strings.TrimSpace(answer)); n >= 1 && n <= len(choices) {
		return choices[n-1].Value, nil
	}
	return "", io.EOF
}

func (c *Console) ask(ctx context.Context, q *question, quiet time.Duration) (string, error) {
	answers := make(chan Input, 1)
	q.editor, q.answer = newEditor(), func(input Input) { answers <- input }
	c.screen.Rest()
	defer c.update(func() {
		if c.question == q {
			c.question = nil
		}
	})
	for wait := time.Nanosecond; wait > 0; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return "", ctx.Err()
		}
		c.update(func() {
			if wait = quiet - time.Since(c.typing); wait <= 0 {
				c.question = q
			}
		})
	}
	if c.cooked {
		c.screen.Ask(q.text)
	}
	select {
	case answer := <-answers:
		if answer.Action == Leave {
			return "", io.EOF
		}
		return answer.Text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// route gives an input to the open question, or else returns it.
func (c *Console) route(input Input) *Input {
	if c.question == nil {
		return &input
	}
	c.question.answer(input)
	c.question = nil
	return nil
}

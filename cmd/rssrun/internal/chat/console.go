// Package chat holds a conversation in a terminal: its commands, and line
// editing, history and questions, below whatever a run is printing.
package chat

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

const (
	prompt = "> "
	// A question waits for this long a pause in typing, so that the rest of a sentence does not answer it.
	pause = 750 * time.Millisecond
)

// An Action is what a person did.
type Action int

// The actions.
const (
	Say       Action = iota // entered some text, or an empty line
	Interrupt               // pressed Ctrl-C
	Leave                   // pressed Ctrl-D on an empty line, or hung up
)

// An Input is an action, with its text.
type Input struct {
	Action Action
	Text   string
}

// A Console reads a terminal. It is safe for concurrent use.
type Console struct {
	screen  *display.Screen
	history *History
	inputs  chan Input
	restore func()
	// cooked means that the terminal cannot move its cursor, and so edits and echoes lines itself.
	cooked bool

	mu       sync.Mutex
	editor   *editor
	question *question
	busy     bool
	typing   time.Time // of the last key of an unfinished line
}

// A question has a line of its own, and the one that was being typed waits for it.
type question struct {
	text   string
	editor *editor
	answer chan Input
}

// Open takes over the terminal until [Console.Close]. The screen must write to out.
func Open(in, out *os.File, screen *display.Screen, history *History) (*Console, error) {
	c := &Console{screen: screen, history: history, editor: newEditor(history), inputs: make(chan Input), restore: func() {}}
	if c.cooked = !display.MovesCursor(out); !c.cooked {
		before, err := term.MakeRaw(int(in.Fd()))
		if err != nil {
			return nil, fmt.Errorf("cannot read keys from the terminal: %w", err)
		}
		_, _ = out.WriteString(pasteOn)
		screen.OpenFooter(func() (int, int) {
			columns, rows, _ := term.GetSize(int(out.Fd()))
			return cmp.Or(max(columns, 0), 80), cmp.Or(max(rows, 0), 24)
		})
		resized := make(chan os.Signal, 1)
		notifyResize(resized)
		go func() {
			for range resized {
				c.update(func() {})
			}
		}()
		c.restore = func() {
			signal.Stop(resized)
			close(resized)
			screen.CloseFooter()
			_, _ = out.WriteString(pasteOff)
			_ = term.Restore(int(in.Fd()), before) // it fails only on a terminal that is gone
		}
	}
	c.update(func() {})
	go c.read(in)
	return c, nil
}

// Close puts the terminal back as it was.
func (c *Console) Close() { c.restore() }

// Inputs delivers all that the person does, other than answer a question.
func (c *Console) Inputs() <-chan Input { return c.inputs }

// Invite shows that it is the person's turn, on a terminal that has no prompt standing.
func (c *Console) Invite() {
	if c.cooked {
		c.screen.Ask(strings.TrimSpace(prompt))
	}
}

// SetBusy says whether a run is going, which Ctrl-C then interrupts without clearing the line.
func (c *Console) SetBusy(busy bool) { c.update(func() { c.busy = busy }) }

// Offer puts text in the line being typed.
func (c *Console) Offer(text string) {
	if c.cooked {
		c.screen.Note("not sent: %s", text)
		return
	}
	c.update(func() { c.editor.insert(text) })
}

// Ask returns the next line that is typed from its start, or [io.EOF] after
// Ctrl-D. Only one question can be open.
func (c *Console) Ask(ctx context.Context, text string) (string, error) {
	q := &question{text: text + " ", editor: newEditor(&History{}), answer: make(chan Input, 1)}
	c.screen.Rest()
	defer c.update(func() { c.question = nil })
	for wait := time.Nanosecond; wait > 0; {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return "", ctx.Err()
		}
		c.update(func() {
			if wait = pause - time.Since(c.typing); wait <= 0 {
				c.question = q
			}
		})
	}
	if c.cooked {
		c.screen.Ask(text)
	}
	select {
	case answer := <-q.answer:
		if answer.Action == Leave {
			return "", io.EOF
		}
		return answer.Text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// update makes a change, and shows it.
func (c *Console) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.show()
}

func (c *Console) show() {
	mark, e := c.focus()
	c.screen.ShowEntry(display.Entry{Prompt: mark, Before: e.line[:e.cursor], After: e.line[e.cursor:]})
}

func (c *Console) focus() (mark string, e *editor) {
	if c.question != nil {
		return c.question.text, c.question.editor
	}
	return prompt, c.editor
}

func (c *Console) read(in *os.File) {
	keys := keyReader{source: bufio.NewReader(in)}
	for {
		pressed, err := keys.read()
		c.mu.Lock()
		var input *Input
		if err != nil {
			input = c.route(Input{Action: Leave})
		} else {
			input = c.apply(pressed)
		}
		if input != nil || keys.source.Buffered() == 0 {
			c.show()
		}
		c.mu.Unlock()
		if input != nil {
			c.inputs <- *input
		}
		if err != nil && (!c.cooked || !errors.Is(err, io.EOF) || !display.IsTerminal(in)) { // Ctrl-D does not end a terminal
			c.inputs <- Input{Action: Leave}
			return
		}
	}
}

// apply returns the input that a key completes, if it is one for the conversation.
func (c *Console) apply(pressed key) *Input {
	mark, e := c.focus()
	c.typing = time.Now()
	switch {
	case pressed.pasted:
		e.insert(pressed.text)
	case pressed.text == enter:
		c.typing = time.Time{}
		shown, text := e.take()
		if !c.cooked && (text != "" || c.question != nil) {
			c.screen.Echo(mark, strings.ReplaceAll(shown, lineBreak, "\n  "))
		}
		c.remember(text)
		return c.route(Input{Action: Say, Text: text})
	case pressed.text == ctrlC:
		return c.interrupt()
	case pressed.text == ctrlD && e.line == "":
		return c.route(Input{Action: Leave})
	case pressed.text == ctrlL && !c.cooked:
		c.screen.Clear()
	case pressed.text == "\t":
		e.press("    ")
	default:
		e.press(spelling(pressed.text))
	}
	return nil
}

// route gives an input to the open question, or else returns it.
func (c *Console) route(input Input) *Input {
	if c.question == nil {
		return &input
	}
	c.question.answer <- input
	c.question = nil
	return nil
}

func (c *Console) remember(text string) {
	if c.question == nil && strings.TrimSpace(text) != "" {
		if err := c.history.add(text); err != nil {
			c.screen.Warn(err.Error())
		}
	}
}

// interrupt moves an idle line to the history, where Up finds it. With no such line, it is an input.
func (c *Console) interrupt() *Input {
	if c.busy || c.editor.line == "" {
		return &Input{Action: Interrupt}
	}
	_, text := c.editor.take()
	c.history.entries = append(c.history.entries, text)
	return nil
}

// Package chat holds a conversation in a terminal: its commands, and editing,
// completion, history and questions, below whatever a run is printing.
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

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

const (
	prompt = "> "
	// The inputs that can wait while the chat is busy with something else, such as a question.
	waitingInputs = 1024
)

// An Action is what a person did.
type Action int

// The actions.
const (
	Say       Action = iota // entered some text, or an empty line
	Interrupt               // pressed Ctrl-C, or Esc during a run
	Leave                   // pressed Ctrl-D on an empty line, or hung up
)

// An Input is an action, with its text.
type Input struct {
	Action Action
	Text   string
	// Visible is Text without the pastes that were shown only as a label.
	Visible string
}

func said(text string) Input { return Input{Text: text, Visible: text} }

// A Console reads a terminal. It is safe for concurrent use.
type Console struct {
	screen   *display.Screen
	history  *History
	complete Completer
	inputs   chan Input
	columns  func() int
	restore  func()
	suspend  func() // called with mu held
	// cooked means that the terminal cannot move its cursor, and so edits and echoes lines itself.
	cooked bool

	mu       sync.Mutex
	editor   *editor
	menu     menu // of completions
	recall   recall
	question *question
	status   string
	busy     bool
	lastKey  string
	typing   time.Time // of the last key of an unfinished line
}

func newConsole(screen *display.Screen, history *History, complete Completer) *Console {
	return &Console{
		screen: screen, history: history, complete: complete, editor: newEditor(),
		inputs: make(chan Input, waitingInputs), columns: func() int { return 80 }, restore: func() {}, suspend: func() {},
	}
}

// Open takes over the terminal until [Console.Close]. The screen must write to out.
func Open(in, out *os.File, screen *display.Screen, history *History, complete Completer) (*Console, error) {
	c := newConsole(screen, history, complete)
	if c.cooked = !display.MovesCursor(out); c.cooked {
		go c.readLines(in)
		return c, nil
	}
	size := func() (int, int) {
		columns, rows, _ := term.GetSize(int(out.Fd()))
		return cmp.Or(max(columns, 0), 80), cmp.Or(max(rows, 0), 24)
	}
	c.columns = func() int {
		columns, _ := size()
		return columns
	}
	release, err := takeTerminal(in, out, screen, size)
	if err != nil {
		return nil, err
	}
	c.suspend = func() {
		release()
		stopJob()
		if release, err = takeTerminal(in, out, screen, size); err != nil {
			screen.Error(err)
		}
	}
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
		c.update(func() {
			release()
			c.suspend = func() {}
		})
	}
	c.update(func() {})
	go c.readKeys(in)
	return c, nil
}

// takeTerminal reads keys raw, below a footer, until release is called. That is safe even with an error.
func takeTerminal(in, out *os.File, screen *display.Screen, size func() (columns, rows int)) (release func(), err error) {
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return func() {}, fmt.Errorf("cannot read keys from the terminal: %w", err)
	}
	_, _ = out.WriteString(ansi.SetModeBracketedPaste)
	screen.OpenFooter(size)
	return func() {
		screen.CloseFooter()
		_, _ = out.WriteString(ansi.ResetModeBracketedPaste)
		_ = term.Restore(int(in.Fd()), before) // it fails only on a terminal that is gone
	}, nil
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

// SetBusy says whether work is going on, which Ctrl-C and Esc then interrupt without clearing the line.
func (c *Console) SetBusy(busy bool) { c.update(func() { c.busy = busy }) }

// SetStatus changes the line below the prompt.
func (c *Console) SetStatus(status string) { c.update(func() { c.status = status }) }

// Offer puts a prompt in the line being typed, where it stays a prompt.
func (c *Console) Offer(text string) {
	if c.cooked {
		c.screen.Note("not sent: %s", text)
		return
	}
	c.update(func() {
		if !c.editor.isEmpty() {
			c.editor.insert("\n")
		} else if isCommand(text) || isOwnCommand(said(text)) {
			c.editor.insert(" ")
		}
		c.editor.insert(text)
		c.closeMenu()
	})
}

// update makes a change, and shows it.
func (c *Console) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.show()
}

func (c *Console) show() {
	if c.cooked {
		return
	}
	entry, open := display.Entry{Prompt: prompt, Status: c.status}, c.openMenu()
	if c.busy {
		entry.Status += " · Esc cancels"
	}
	if c.question != nil {
		entry.Question = c.question.text
	}
	if c.question != nil && c.question.choices != nil {
		entry.Status = fmt.Sprintf("%d of %d · type to filter · Enter chooses · Esc goes back", min(open.selected+1, len(open.choices)), len(open.choices))
	}
	for _, choice := range open.choices {
		entry.Choices = append(entry.Choices, choice.Choice)
	}
	entry.Selected = open.selected
	entry.Rows, entry.Row, entry.Column = c.focus().layOut(max(c.columns()-len(prompt)-1, 2))
	c.screen.ShowEntry(entry)
}

func (c *Console) focus() *editor {
	if c.question != nil {
		return c.question.editor
	}
	return c.editor
}

func (c *Console) readKeys(in io.Reader) {
	events := make(chan uv.Event, 4096)
	go func() {
		defer close(events)
		_ = uv.NewTerminalReader(in, os.Getenv("TERM")).StreamEvents(context.Background(), events) // any end is a hang-up
	}()
	for event := range events {
		c.act(func() *Input {
			input := c.apply(event)
			if input != nil || len(events) == 0 {
				c.show()
			}
			return input
		})
	}
	c.hangUp()
}

func (c *Console) readLines(in *os.File) {
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadString('\n')
		switch line = strings.TrimRight(line, "\r\n"); {
		case err == nil:
			c.act(func() *Input {
				c.remember(line)
				return c.route(said(line))
			})
		case errors.Is(err, io.EOF) && display.IsTerminal(in): // Ctrl-D does not end a terminal
			c.act(func() *Input { return c.route(Input{Action: Leave}) })
		default:
			c.hangUp()
			return
		}
	}
}

// act changes the console, and delivers the input that comes of it, if any.
func (c *Console) act(change func() *Input) {
	c.mu.Lock()
	input := change()
	c.mu.Unlock()
	if input != nil {
		c.inputs <- *input
	}
}

func (c *Console) hangUp() {
	c.update(func() { c.route(Input{Action: Leave}) })
	c.inputs <- Input{Action: Leave}
}

func (c *Console) remember(text string) {
	if c.question == nil && strings.TrimSpace(text) != "" {
		if err := c.history.add(text); err != nil {
			c.screen.Warn(err.Error())
		}
	}
}

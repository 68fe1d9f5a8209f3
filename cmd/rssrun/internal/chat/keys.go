package chat

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// A recall is how far Up has gone into the history.
type recall struct {
	back  int
	draft string // what was being typed
}

// apply returns the input that a key or a paste completes, if it is one for the conversation.
func (c *Console) apply(event uv.Event) *Input {
	switch event := event.(type) {
	case uv.PasteEvent:
		c.typing, c.lastKey = time.Now(), ""
		c.focus().insert(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(event.Content))
	case uv.KeyPressEvent:
		name, before := event.Keystroke(), c.lastKey
		if c.lastKey = name; name == "ctrl+j" && before == "enter" { // the rest of a CRLF
			return nil
		}
		c.typing = time.Now()
		return c.press(tea.Key(event), name, before)
	}
	return nil
}

func (c *Console) press(key tea.Key, name, before string) *Input {
	e := c.focus()
	idle := c.question == nil && !c.busy
	switch name {
	case "enter", "ctrl+j":
		return c.enter()
	case "alt+enter", "shift+enter", "ctrl+enter", "ctrl+alt+j": // the last is Alt-Enter, typed before the chat opened
		e.insert("\n")
	case "up", "ctrl+p":
		c.move(key, -1)
	case "down", "ctrl+n":
		c.move(key, 1)
	case "tab":
		if c.question == nil && !c.acceptCompletion() && c.menu.word == "" {
			e.insert("    ")
		}
	case "shift+tab":
		if idle {
			return new(said("/mode next"))
		}
	case "esc", "alt+esc":
		if idle && e.isEmpty() && (before == "esc" || name == "alt+esc") {
			c.lastKey = ""
			return new(said("/rewind"))
		}
		return c.escape()
	case "ctrl+c":
		return c.interrupt()
	case "ctrl+d":
		if e.isEmpty() {
			return c.route(Input{Action: Leave})
		}
		e.press(key)
	case "ctrl+l":
		c.screen.Clear()
	case "ctrl+z":
		if idle { // a stopped run would lose its connection, while its commands went on
			c.suspend()
		}
	case "ctrl+r":
		c.searchHistory()
	default:
		e.press(key)
	}
	return nil
}

func (c *Console) enter() *Input {
	e, open := c.focus(), c.openMenu()
	if c.question != nil && c.question.choices != nil {
		if len(open.choices) == 0 {
			return nil
		}
		c.typing = time.Time{}
		return c.route(said(open.choices[open.selected].Value))
	}
	if len(open.choices) > 0 && open.choices[open.selected].Value != open.word && c.acceptCompletion() {
		return nil
	}
	if before, after := e.text(); strings.HasSuffix(before, `\`) && after == "" && c.question == nil {
		e.set(strings.TrimSuffix(before, `\`)+"\n", "")
		return nil
	}
	c.typing = time.Time{}
	shown := e.take()
	if c.question != nil {
		c.screen.Echo(c.question.text+" ", shown)
	} else if c.recall = (recall{}); shown != "" {
		c.screen.Echo(prompt, strings.ReplaceAll(shown, "\n", "\n  "))
	}
	text := e.unfold(shown)
	c.remember(text)
	return c.route(Input{Text: text, Visible: e.withoutLabels(shown)})
}

// move goes through the open menu, or else the rows of the text, and then the history.
func (c *Console) move(key tea.Key, direction int) {
	e, back := c.focus(), c.recall.back-direction
	if open := c.openMenu(); len(open.choices) > 0 {
		open.selected = (open.selected + direction + len(open.choices)) % len(open.choices)
		return
	}
	if c.question != nil || !e.atEdge(direction) || back < 0 || back > len(c.history.entries) {
		e.press(key)
		return
	}
	if c.recall.back == 0 {
		c.recall.draft = e.take()
	}
	if c.recall.back = back; back == 0 {
		e.set(c.recall.draft, "")
	} else {
		e.set(e.fold(c.history.entries[len(c.history.entries)-back]), "")
	}
	c.closeMenu()
}

// escape closes a picker or a menu, or else interrupts what is going on.
func (c *Console) escape() *Input {
	switch {
	case c.question != nil && c.question.choices != nil:
		c.lastKey = ""
		return c.route(Input{Action: Leave})
	case len(c.openMenu().choices) > 0:
		c.closeMenu()
	case c.busy:
		c.lastKey = "" // a second Esc, to be sure, is not the one that rewinds
		return &Input{Action: Interrupt}
	}
	return nil
}

// interrupt moves an idle line to the history, where Up finds it. With no such line, it is an input.
func (c *Console) interrupt() *Input {
	switch {
	case c.question != nil && c.question.choices != nil:
		return c.route(Input{Action: Leave})
	case c.busy || c.editor.isEmpty():
		return &Input{Action: Interrupt}
	}
	c.history.entries, c.recall = append(c.history.entries, c.editor.unfold(c.editor.take())), recall{}
	return nil
}

func (c *Console) searchHistory() {
	if c.question != nil || len(c.history.entries) == 0 {
		return
	}
	var choices []Choice
	seen := map[string]bool{}
	for _, entry := range slices.Backward(c.history.entries) {
		if !seen[entry] {
			seen[entry] = true
			choices = append(choices, newChoice(entry, display.Line(entry[:min(len(entry), longestPaste)], 200), ""))
		}
	}
	c.question = &question{text: "Search what you have entered", editor: newEditor(), choices: choices, answer: func(chosen Input) {
		if chosen.Action == Say {
			if draft := c.editor.take(); draft != "" {
				c.history.entries = append(c.history.entries, c.editor.unfold(draft))
			}
			c.editor.insert(chosen.Text)
			c.recall = recall{}
		}
	}}
}

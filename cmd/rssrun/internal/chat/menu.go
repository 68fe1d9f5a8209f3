package chat

import (
	"slices"
	"strings"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// A Choice is a row of a menu, and the value that choosing it gives.
type Choice struct {
	display.Choice
	Value string
}

func newChoice(value, label, detail string) Choice {
	return Choice{display.Choice{Label: label, Detail: detail}, value}
}

// A Completer gets the text before the cursor. It returns the end of that text that
// can be completed, or "" if none can, and what might take its place.
type Completer func(before string) (word string, choices []Choice)

// A menu is what fits the text that has been typed.
type menu struct {
	text     string // that the choices are for
	word     string // the end of text, which a completion replaces
	choices  []Choice
	selected int
}

// openMenu returns the menu for the text as it is now. It may have no choices.
func (c *Console) openMenu() *menu {
	before, after := c.focus().text()
	if q := c.question; q != nil {
		if text := before + after; text != q.menu.text || text == "" && q.menu.choices == nil {
			q.menu = menu{text: text, choices: filter(q.choices, text)}
		}
		return &q.menu
	}
	if after != "" && after[0] != ' ' && after[0] != '\n' { // in the middle of a word
		c.menu = menu{}
	} else if before != c.menu.text {
		c.menu = menu{text: before}
		c.menu.word, c.menu.choices = c.complete(before)
	}
	return &c.menu
}

// closeMenu hides the completions until the text changes.
func (c *Console) closeMenu() {
	before, _ := c.editor.text()
	c.menu = menu{text: before}
}

func (c *Console) acceptCompletion() bool {
	open := c.openMenu()
	if len(open.choices) == 0 {
		return false
	}
	before, after := c.editor.text()
	value := open.choices[open.selected].Value
	if !strings.HasSuffix(value, "/") && !strings.HasPrefix(after, " ") { // a folder has more to complete
		value += " "
	}
	c.editor.set(strings.TrimSuffix(before, open.word)+value, after)
	return true
}

// filter keeps the choices that show every word of a query.
func filter(choices []Choice, query string) []Choice {
	words := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(slices.Clone(choices), func(choice Choice) bool {
		shown := strings.ToLower(choice.Label + " " + choice.Detail)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(shown, word) })
	})
}

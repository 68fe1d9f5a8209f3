package state

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/journal"
)

// minRepeat is the size of JSON below which a reference saves too little.
const minRepeat = 256

// A Repeat is a value that a stored reply leaves out, since the journal has it already. A 0 stands in its place.
type Repeat struct {
	Of string `json:"of"`
	At int    `json:"at"`
}

// repeatable are the values that a reply may repeat: the text of its own entry, and what the run began with.
// Their JSON is therefore part of the stored format.
var repeatable = []string{"text", "prompt", "input", "instructions", "tools", "skills"}

// repeated returns one of them, or nil.
func repeated(name string, e *Entry, prompt string, setup *Setup) any {
	switch name {
	case "text":
		if e.Message != nil {
			return e.Message.Text()
		}
		return e.Text
	case "prompt":
		return prompt
	case "input":
		return setup.Input
	case "instructions":
		return setup.Instructions
	case "tools":
		return setup.Tools
	case "skills":
		return setup.Skills
	default:
		return nil
	}
}

// WithoutRepeats returns the entry as it is stored, in a run with that prompt and setup.
func (e *Entry) WithoutRepeats(prompt string, setup *Setup) *Entry {
	stored := e
	if e.TextAt > 0 {
		stored = new(*e)
		stored.Text, stored.Steps = "", slices.Clone(e.Steps)
	}
	for i, step := range e.Steps {
		for _, name := range repeatable {
			key := []byte(`"` + name + `":`)
			_, rest, found := bytes.Cut(step.Reply, key)
			if !found || len(rest) < minRepeat {
				continue
			}
			at, length := len(step.Reply)-len(rest), repeatLength(rest, repeated(name, e, prompt, setup))
			if length < minRepeat {
				continue
			}
			step.Reply = slices.Concat(step.Reply[:at], []byte("0"), rest[length:])
			step.Repeats = append(step.Repeats, Repeat{name, at})
			if stored == e {
				stored = new(*e)
				stored.Steps = slices.Clone(e.Steps)
			}
			stored.Steps[i] = step
		}
	}
	return stored
}

// repeatLength returns the length of value's JSON if that is how rest begins, and otherwise 0.
func repeatLength(rest []byte, value any) int {
	length := plainjson.Prefix(rest, value)
	if text, ok := value.(string); (!ok || !utf8.ValidString(text)) && bytes.Contains(rest[:length], []byte(`\ufffd`)) {
		return 0 // text that is not UTF-8 is spelled another way once it has been read back
	}
	return length
}

// RestoreRepeats undoes [Entry.WithoutRepeats], given the run's first entry.
func (e *Entry) RestoreRepeats(first *Entry) error {
	for i := range e.Steps {
		step := &e.Steps[i]
		for _, repeat := range slices.Backward(step.Repeats) {
			var value any
			if first.Setup != nil {
				value = repeated(repeat.Of, e, first.Prompt, first.Setup)
			}
			if value == nil || repeat.At < 0 || repeat.At >= len(step.Reply) || step.Reply[repeat.At] != '0' {
				return fmt.Errorf("%w: a reply on event %d repeats what is not there", journal.ErrDamaged, e.Seq)
			}
			step.Reply = plainjson.Between(step.Reply[:repeat.At], value, step.Reply[repeat.At+1:])
		}
		step.Repeats = nil
	}
	return nil
}

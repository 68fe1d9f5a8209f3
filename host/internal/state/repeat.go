package state

import (
	"bytes"
	"fmt"
	"math"
	"slices"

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

// repeated returns the JSON of one of them. It is nil if there is none, or if it is clearly longer than most.
func repeated(name string, e *Entry, prompt string, setup *Setup, most int) []byte {
	var value any
	switch {
	case name == "text" && e.Message != nil:
		value = e.Message.Text()
	case name == "text":
		value = e.Text
	case name == "prompt" && len(prompt) < most:
		value = prompt
	case name == "input" && len(setup.Input) < most:
		value = setup.Input
	case name == "instructions" && len(setup.Instructions) < most:
		value = setup.Instructions
	case name == "tools":
		value = setup.Tools
	case name == "skills":
		value = setup.Skills
	default:
		return nil
	}
	encoded, _ := plainjson.Marshal(value)
	if most < math.MaxInt && bytes.Contains(encoded, []byte(`\ufffd`)) {
		return nil // text that is not UTF-8 is spelled another way once it has been read back
	}
	return encoded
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
			if len(step.Reply) < minRepeat || !bytes.Contains(step.Reply, []byte(`"`+name+`":`)) {
				continue
			}
			value := repeated(name, e, prompt, setup, len(step.Reply))
			at := fieldValue(step.Reply, name, value)
			if at < 0 {
				continue
			}
			step.Reply = slices.Concat(step.Reply[:at], []byte("0"), step.Reply[at+len(value):])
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

// fieldValue returns where a long value stands in a reply as that of a field with the name, or -1.
func fieldValue(reply []byte, name string, value []byte) int {
	key := []byte(`"` + name + `":`)
	if at := bytes.Index(reply, key); at >= 0 && len(value) >= minRepeat && bytes.HasPrefix(reply[at+len(key):], value) {
		return at + len(key)
	}
	return -1
}

// RestoreRepeats undoes [Entry.WithoutRepeats], given the run's first entry.
func (e *Entry) RestoreRepeats(first *Entry) error {
	for i := range e.Steps {
		step := &e.Steps[i]
		for _, repeat := range slices.Backward(step.Repeats) {
			var value []byte
			if first.Setup != nil {
				value = repeated(repeat.Of, e, first.Prompt, first.Setup, math.MaxInt)
			}
			if value == nil || repeat.At < 0 || repeat.At >= len(step.Reply) || step.Reply[repeat.At] != '0' {
				return fmt.Errorf("%w: a reply on event %d repeats what is not there", journal.ErrDamaged, e.Seq)
			}
			step.Reply = slices.Concat(step.Reply[:repeat.At], value, step.Reply[repeat.At+1:])
		}
		step.Repeats = nil
	}
	return nil
}

package state

import (
	"bytes"
	"fmt"
	"iter"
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
			step.Repeats = append(slices.Clip(step.Repeats), Repeat{name, at})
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

// RestoreRepeats undoes [Entry.WithoutRepeats], given the run's first entry. It leaves a long prompt to [Step.Pieces].
func (e *Entry) RestoreRepeats(first *Entry) error {
	for i := range e.Steps {
		step := &e.Steps[i]
		for n := len(step.Repeats); n > 0; n-- {
			repeat, value := step.Repeats[n-1], any(nil)
			if first.Setup != nil {
				value = repeated(repeat.Of, e, first.Prompt, first.Setup)
			}
			if value == nil || !repeat.fits(step.Reply) {
				return fmt.Errorf("%w: a reply on event %d repeats what is not there", journal.ErrDamaged, e.Seq)
			}
			if len(first.Prompt) >= plainjson.LongText && step.lacksOnlyPrompt() {
				break
			}
			step.Reply, step.Repeats = plainjson.Between(step.Reply[:repeat.At], value, step.Reply[repeat.At+1:]), step.Repeats[:n-1]
		}
		if len(step.Repeats) == 0 {
			step.Repeats = nil
		}
	}
	return nil
}

func (r Repeat) fits(reply []byte) bool { return 0 <= r.At && r.At < len(reply) && reply[r.At] == '0' }

func (s *Step) lacksOnlyPrompt() bool {
	return len(s.Repeats) == 1 && s.Repeats[0].Of == "prompt" && s.Repeats[0].fits(s.Reply)
}

// RepeatingPrompt returns the step for a reply that has the run's prompt, given that reply with an empty one.
func RepeatingPrompt(reply []byte) Step {
	const key = `"prompt":`
	before, after, _ := bytes.Cut(reply, []byte(key+`""`))
	return Step{Reply: slices.Concat(before, []byte(key+"0"), after), Repeats: []Repeat{{"prompt", len(before) + len(key)}}}
}

// Pieces yields a reply that leaves out the run's prompt, with that put back, so
// that the host never holds a long one twice. It is nil if the step has its whole reply.
func (s *Step) Pieces(prompt string) iter.Seq[[]byte] {
	if !s.lacksOnlyPrompt() {
		return nil
	}
	at := s.Repeats[0].At
	return plainjson.PiecesBetween(s.Reply[:at], prompt, s.Reply[at+1:])
}

// WithWholeReplies returns the entry with no need of [Step.Pieces], as an export has it.
func (e *Entry) WithWholeReplies(prompt string) *Entry {
	whole := new(*e)
	whole.Steps = slices.Clone(e.Steps)
	for i, step := range e.Steps {
		if step.lacksOnlyPrompt() {
			at := step.Repeats[0].At
			whole.Steps[i].Reply, whole.Steps[i].Repeats = plainjson.Between(step.Reply[:at], prompt, step.Reply[at+1:]), nil
		}
	}
	return whole
}

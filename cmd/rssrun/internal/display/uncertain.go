package display

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
)

// ErrUndoDeclined means that the person ended the question instead of answering it.
var ErrUndoDeclined = errors.New("the undo is called off")

// AskForEdits returns a question for host.WithEditsQuestion, whose answer ask reads.
func (s *Screen) AskForEdits(ask func(context.Context, string) (string, error)) func(context.Context, []string) ([]string, error) {
	return func(ctx context.Context, uncertain []string) ([]string, error) {
		s.Note("These changed while a command was running, so the changes may be yours:")
		for i, name := range uncertain {
			s.Note("%3d  %s", i+1, Path(name))
		}
		for {
			answer, err := ask(ctx, "Enter the numbers of those that are yours, or nothing to take them all back:")
			if errors.Is(err, io.EOF) {
				return nil, ErrUndoDeclined
			} else if err != nil {
				return nil, err
			}
			if picked, ok := pickByNumber(uncertain, answer); ok {
				return picked, nil
			}
		}
	}
}

func pickByNumber(names []string, answer string) (picked []string, ok bool) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		number, _ := strconv.Atoi(word)
		if number < 1 || number > len(names) {
			return nil, false
		}
		picked = append(picked, names[number-1])
	}
	return picked, true
}

// NoteUncertain names what an undo took back that may have been the person's, and says how to have it again.
func (s *Screen) NoteUncertain(uncertain []string, remedy string) {
	const most = 20
	if len(uncertain) == 0 {
		return
	}
	var names []string
	for _, name := range uncertain[:min(len(uncertain), most)] {
		names = append(names, Path(name))
	}
	if more := len(uncertain) - most; more > 0 {
		names = append(names, "and "+strconv.Itoa(more)+" more")
	}
	s.Note("These changed while a command was running: %s", strings.Join(names, ", "))
	s.Note("If one of those changes was yours, %s.", remedy)
}

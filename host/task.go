package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const maxPromptBytes = 16 << 20

// A Task is a job for a loop.
type Task struct {
	// ID, if set, is the run's id: up to 64 lower-case letters and digits. Using
	// one twice fails with [journal.ErrExists], which makes a start idempotent.
	ID string
	// Owner is kept with the run and its children, for a [journal.Filter].
	Owner string
	// Program is the loop. The default is builtin:coding.
	Program *programcache.Program
	Prompt  string
	// Input is JSON for the loop.
	Input json.RawMessage
	// OutputSchema is a JSON Schema. The run completes only with a value that meets it.
	OutputSchema json.RawMessage
	// Continue is the id of an ended run, whose conversation and artifacts this one starts with.
	Continue string
	// UserRules is the path of a Markdown file with the user's own rules. They go to
	// the run and its children, ahead of the repository's AGENTS.md. The file may be
	// missing, and may import Markdown files in its folder. By default there is none.
	UserRules string
	Provider  provider.Provider
	// Tools join the six built-in ones.
	Tools []tool.Tool
	// Programs are loops that this one may spawn by name, besides itself and the built-in ones.
	Programs map[string]*programcache.Program
	// Approver decides on the calls that the policy asks about. Without one, such a call suspends the run.
	Approver Approver
	// Prompter is asked when the loop waits for input. Without one, waiting suspends the run.
	Prompter Prompter
	// Secrets join those of the Options, for this run and its children.
	Secrets  []string
	Settings Settings
}

func (t *Task) check() error {
	switch {
	case len(t.ID) > 64 || strings.Trim(t.ID, "0123456789abcdefghijklmnopqrstuvwxyz") != "":
		return errors.New("a run's id is up to 64 lower-case letters and digits")
	case len(t.Prompt) > maxPromptBytes || len(t.Input) > maxPromptBytes:
		return fmt.Errorf("the prompt and the input may each be %d MiB at most: put large material in the workspace", maxPromptBytes>>20)
	case !utf8.ValidString(t.Prompt) || !utf8.Valid(t.Input):
		return errors.New("the prompt and the input must be UTF-8 text")
	case len(t.Input) > 0 && !json.Valid(t.Input):
		return errors.New("the input is not JSON")
	}
	return nil
}

func (r *Run) redactTask(task *Task) (warnings []string, err error) {
	prompt, input := r.redactor.String(task.Prompt), r.redactor.String(string(task.Input))
	if prompt == task.Prompt && input == string(task.Input) {
		return nil, nil
	}
	if task.Prompt = prompt; input != "" {
		if task.Input = json.RawMessage(input); !json.Valid(task.Input) {
			return nil, errors.New("the input holds a secret: take it out, and pass it to commands with --env")
		}
	}
	return []string{"a secret in the prompt or the input was redacted; --env passes one to commands"}, nil
}

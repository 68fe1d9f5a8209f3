package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

const maxPromptBytes = 16 << 20

// Task is host.Task, which documents it.
type Task struct {
	ID              string
	Owner           string
	Program         *programcache.Program
	Prompt          string
	Attachments     []provider.Part
	Input           json.RawMessage
	OutputSchema    json.RawMessage
	Continue        string
	Session         *Session
	UserRules       string
	Provider        provider.Provider
	Tools           []tool.Tool
	Programs        map[string]*programcache.Program
	Approver        api.Approver
	NetworkApprover api.NetworkApprover
	FetchTransport  http.RoundTripper
	Prompter        api.Prompter
	SuspendAfter    time.Duration
	ToolDeltas      bool
	Secrets         []string
	Settings        api.Settings
}

func (t *Task) check() error {
	const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyz"
	promptBytes := len(t.Prompt)
	for _, part := range t.Attachments {
		isText := part.Kind == provider.Text && strings.TrimSpace(part.Text) != ""
		if !isText && part.Kind != provider.Image && part.Kind != provider.Document || !utf8.ValidString(part.Text) || t.Prompt == "" {
			return errors.New("an attachment must be an image, a PDF or UTF-8 text that is not blank, and follow a prompt")
		}
		promptBytes += len(part.Text)
	}
	switch {
	case len(t.ID) > 64 || strings.Trim(t.ID, alphanumeric+"-_") != "" || strings.IndexAny(t.ID, "-_") == 0:
		return errors.New("a run's id is up to 64 lower-case letters, digits, - and _, and starts with a letter or digit")
	case t.UserRules != "" && t.Settings.Workspace == "":
		return errors.New("the task has UserRules, but no workspace")
	case promptBytes > maxPromptBytes || len(t.Input) > maxPromptBytes:
		return fmt.Errorf("the prompt and the input may each be %d MiB at most: put large material in the workspace", maxPromptBytes>>20)
	case !utf8.ValidString(t.Prompt) || !utf8.Valid(t.Input):
		return errors.New("the prompt and the input must be UTF-8 text")
	case len(t.Input) > 0 && !json.Valid(t.Input):
		return errors.New("the input is not JSON")
	}
	return nil
}

// redact takes secrets out of what the task gives the loop, and returns those of the prompt, which
// tools may be given. A child's prompt is a model's own words. env is the user's name for Settings.Env.
func (t *Task) redact(redactor *redact.Redactor, child bool, env string) (secrets map[string][]byte, warnings []string, err error) {
	withheld := func(text, cleaned string) string {
		if cleaned != text {
			warnings = []string{"a secret in the prompt or the input was redacted; " + env + " passes one to commands"}
		}
		return cleaned
	}
	clean := func(text string) string { return withheld(text, redactor.String(text)) }
	if withoutKeys := withheld(t.Prompt, redactor.Known(t.Prompt)); child {
		t.Prompt = withoutKeys
	} else {
		t.Prompt, secrets = redactor.Prompt(t.Prompt)
	}
	t.Attachments = slices.Clone(t.Attachments)
	for i, part := range t.Attachments {
		if part.Kind == provider.Text {
			t.Attachments[i] = provider.Part{Kind: provider.Text, Name: clean(state.ValidText(part.Name)), Text: clean(part.Text)}
		}
	}
	if len(t.Input) > 0 {
		if t.Input = json.RawMessage(clean(string(t.Input))); !json.Valid(t.Input) {
			return nil, nil, errors.New("the input holds a secret: take it out, and pass it to commands with " + env)
		}
	}
	if len(secrets) > 0 {
		warnings = append(warnings, "a secret in the prompt is hidden from the model, and kept with the conversation so that tools can be given it")
	}
	return secrets, warnings, nil
}

func (t *Task) resumption() Resumption {
	return Resumption{Provider: t.Provider, Tools: t.Tools, Programs: t.Programs, Approver: t.Approver, NetworkApprover: t.NetworkApprover, FetchTransport: t.FetchTransport, Prompter: t.Prompter, SuspendAfter: t.SuspendAfter, ToolDeltas: t.ToolDeltas, Session: t.Session, Secrets: t.Secrets}
}

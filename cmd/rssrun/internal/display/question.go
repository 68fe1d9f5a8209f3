package display

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// answer puts a running call's question to the person, and has them fill in its form.
func (w *Watcher) answer(ctx context.Context, request host.Event) (host.Decision, error) {
	if w.DropTypeahead != nil {
		w.DropTypeahead()
	}
	question, yesOrNo := request.Question, map[host.Decision]string{host.ApproveOnce: "y yes", host.Refuse: "n no"}
	w.Transcript.showQuestion(request)
	if page, err := url.Parse(question.URL); err == nil && question.URL != "" {
		return w.decide(ctx, fmt.Sprintf("If you trust %+q, open that page. [y] done, [n] no:", page.Hostname()), yesOrNo)
	}
	if len(question.Fields) == 0 {
		return w.decide(ctx, "Agree? [y] yes, [n] no:", yesOrNo)
	}
	if decision, err := w.decide(ctx, "Answer? [y] yes, field by field, [n] no:", yesOrNo); decision != host.ApproveOnce {
		return decision, err
	}
	for {
		for _, field := range question.Fields {
			if err := w.fill(ctx, field); err != nil {
				return "", err
			}
		}
		const edit host.Decision = "edit"
		yesOrNo[edit] = "e edit"
		if decision, err := w.decide(ctx, "Send? [y] yes, [e] edit, [n] no:", yesOrNo); decision != edit {
			return decision, err
		}
	}
}

// fill asks until the field takes the answer.
func (w *Watcher) fill(ctx context.Context, field *tool.Field) error {
	if field.Description != "" {
		w.Screen.Note("    %s", Line(field.Description, 4*lineWidth))
	}
	for i, choice := range field.Choices {
		w.Screen.Note("      %d. %s", i+1, Line(cmp.Or(choice.Title, choice.Value), lineWidth))
	}
	prompt := Line(field.Label(), lineWidth) + map[string]string{"boolean": " (yes or no)", "array": " (with commas between several)"}[field.Type]
	if field.Value != nil {
		prompt += " [" + Line(field.Text(), lineWidth) + "]"
	} else if !field.Required {
		prompt += " (optional)"
	}
	for {
		typed, err := w.Ask(ctx, prompt+":")
		if err != nil {
			return err
		}
		if err = field.Set(typed); err == nil {
			return nil
		}
		w.Screen.Note("    %s", Line(err.Error(), 2*lineWidth))
	}
}

// showQuestion marks each line, so that whoever asks cannot pass for us.
func (t *Transcript) showQuestion(request host.Event) {
	t.release()
	t.screen.Rest()
	who := request.Question.From
	if request.Agent != "" {
		who = "agent " + request.Agent + ": " + who
	}
	t.screen.line(span{yellow, "? " + Line(who, lineWidth) + " asks: "}, span{bold, strings.ReplaceAll(request.Question.Message, "\n", "\n    | ")})
	if request.Input != "" {
		t.screen.line(span{plain, indent("    | ", request.Input)})
	}
}

package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

// answerQuestion puts the question of a running call to the user. It is a form if it has
// fields and the editor shows those, and otherwise a yes or no, which sends the defaults.
func (t *turn) answerQuestion(ctx context.Context, request host.Event) (host.Decision, error) {
	question := request.Question
	switch {
	case len(question.Fields) > 0 && t.editor.hasForms:
		return t.fillForm(ctx, request.Summary, question.Fields)
	case !question.Complete():
		t.editor.Warn(question.From + " wants a form filled in, which this editor cannot show; it was declined")
		return host.Refuse, nil
	}
	c := &call{id: callID(request.RunID, "question-"+rand.Text()), name: "question:"}
	c.describe(request)
	return t.askAside(ctx, c, []sdk.PermissionOption{
		option(host.ApproveOnce, sdk.PermissionOptionKindAllowOnce, "Accept"),
		option(host.Refuse, sdk.PermissionOptionKindRejectOnce, "Decline"),
	})
}

// fillForm asks until the values are good, or the user declines.
func (t *turn) fillForm(ctx context.Context, message string, fields []*tool.Field) (host.Decision, error) {
	for problem := ""; ; {
		schema, err := schemaOf(fields)
		if err != nil {
			return "", err
		}
		answer, err := t.editor.conn.CreateElicitation(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
			Mode: "form", Message: display.Text(message + problem), RequestedSchema: schema, Session: &sdk.ElicitationSessionScope{SessionId: t.editor.session},
		}})
		if err != nil || answer.Accept == nil {
			return host.Refuse, err
		}
		var values map[string]any
		if err := convert(answer.Accept.Content, &values); err != nil {
			return "", err
		}
		if err = fill(fields, values); err == nil {
			return host.ApproveOnce, nil
		}
		problem = "\n\n" + err.Error()
	}
}

func schemaOf(fields []*tool.Field) (schema sdk.ElicitationSchema, err error) {
	properties, required := map[string]any{}, []string{}
	for _, field := range fields {
		property := map[string]any{"type": field.Type, "title": field.Label(), "description": field.Description, "default": field.Value}
		var choices []map[string]string
		for _, choice := range field.Choices {
			choices = append(choices, map[string]string{"const": choice.Value, "title": cmp.Or(choice.Title, choice.Value)})
		}
		if field.Type == "array" {
			property["items"] = map[string]any{"anyOf": choices}
		} else if choices != nil {
			property["oneOf"] = choices
		}
		if properties[field.Name] = property; field.Required {
			required = append(required, field.Name)
		}
	}
	err = convert(map[string]any{"type": "object", "properties": properties, "required": required}, &schema)
	return schema, err
}

func fill(fields []*tool.Field, values map[string]any) (problems error) {
	for _, field := range fields {
		var err error
		switch value := values[field.Name]; {
		case value == nil:
			err = field.Set("")
		case field.Check != nil:
			err = field.Check(value)
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", field.Label(), err))
		} else if value := values[field.Name]; value != nil {
			field.Value = value
		}
	}
	return problems
}

// convert goes through JSON, which spares a case for each of the SDK's variants.
func convert(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}
